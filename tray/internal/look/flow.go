//go:build !headless

package look

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
)

// Phrase sets three Lines one after the other. Where they do not fit, the middle one is cut.
// The lead takes at least leadWidth. Refresh it when their texts have changed.
func Phrase(gap, leadWidth float32, lead, middle, tail *Line) *fyne.Container {
	return container.New(phrase{gap, leadWidth}, lead, middle, tail)
}

type phrase struct{ gap, leadWidth float32 }

func (phrase) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[1].MinSize() }

func (p phrase) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	var widths [3]float32
	for i, object := range objects {
		if width := object.(*Line).fullWidth(); width > 0 {
			widths[i] = width + p.gap
		}
	}
	widths[0] = max(widths[0], p.leadWidth)
	widths[1] = max(min(widths[1], size.Width-widths[0]-widths[2]), 0)
	var left float32
	for i, object := range objects {
		object.Move(fyne.NewPos(left, 0))
		object.Resize(fyne.NewSize(max(widths[i]-p.gap, 0), size.Height))
		left += widths[i]
	}
}

// Above puts something that scrolls over rest. It gets the height that it wants, given the width
// and the most that it may have, which is a share of all.
func Above(top, rest fyne.CanvasObject, share, gap float32, wants func(room fyne.Size) float32) *fyne.Container {
	return container.New(above{share, gap, wants}, top, rest)
}

type above struct {
	share, gap float32
	wants      func(room fyne.Size) float32
}

func (above) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[1].MinSize() }

func (a above) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	top, rest := objects[0], objects[1]
	var taken float32
	if top.Visible() {
		most := float32(int(size.Height * a.share)) // whole points keep borders sharp
		height := min(a.wants(fyne.NewSize(size.Width, most)), most)
		top.Resize(fyne.NewSize(size.Width, height))
		taken = height + a.gap
	}
	rest.Move(fyne.NewPos(0, taken))
	rest.Resize(size.SubtractWidthHeight(0, taken))
}
