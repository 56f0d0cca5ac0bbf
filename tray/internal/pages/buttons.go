//go:build !headless

package pages

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/tray/internal/look"
)

// button has more room at its sides than Fyne's.
type button struct{ widget.Button }

func (b *button) MinSize() fyne.Size { return b.Button.MinSize().AddWidthHeight(10, -2) }

func newButton(importance widget.Importance, icon fyne.Resource, label string, press func()) *button {
	b := &button{widget.Button{Text: label, Icon: icon, Importance: importance, OnTapped: press}}
	b.ExtendBaseWidget(b)
	return b
}

func primaryButton(label string, press func()) *button {
	return newButton(widget.HighImportance, nil, label, press)
}

func secondaryButton(label string, press func()) *button { return iconButton(nil, label, press) }

func flatButton(label string, press func()) *button {
	return newButton(widget.LowImportance, nil, label, press)
}

func iconButton(icon fyne.Resource, label string, press func()) *button {
	return newButton(widget.MediumImportance, icon, label, press)
}

func bareIconButton(icon fyne.Resource, press func()) *widget.Button {
	return &widget.Button{
		Icon:       theme.NewColoredResource(icon, look.Muted),
		Importance: widget.LowImportance,
		OnTapped:   press,
	}
}

func setEnabled(control fyne.Disableable, enabled bool) {
	if enabled {
		control.Enable()
	} else {
		control.Disable()
	}
}

// boundSegments is Segments that keep what was pressed in chosen.
func boundSegments(chosen *int, changed func(), labels ...string) look.Segments {
	var segments look.Segments
	segments = look.NewSegments(labels, *chosen, func(index int) {
		*chosen = index
		segments.Set(index)
		changed()
	})
	return segments
}
