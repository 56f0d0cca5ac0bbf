//go:build !headless

package look

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Pressable makes all of content a button, for the pointer and the keyboard.
func Pressable(content fyne.CanvasObject, press func()) fyne.CanvasObject {
	cover := &overlayButton{widget.Button{Importance: widget.LowImportance, OnTapped: press}}
	cover.ExtendBaseWidget(cover)
	return container.New(sizedByFirst{}, content, cover)
}

// overlayButton is a button that can be seen through. Fyne's turns opaque under the pointer and
// with the focus.
type overlayButton struct{ widget.Button }

func (v *overlayButton) CreateRenderer() fyne.WidgetRenderer {
	return overlayRenderer{v.Button.CreateRenderer()}
}

type overlayRenderer struct{ fyne.WidgetRenderer }

func (r overlayRenderer) Refresh() {
	r.WidgetRenderer.Refresh()
	if background, ok := r.Objects()[0].(*canvas.Rectangle); ok {
		fill := color.NRGBAModel.Convert(background.FillColor).(color.NRGBA)
		fill.A /= 3
		background.FillColor = fill
	}
}

// sizedByFirst stacks objects, and takes its size from the first alone.
type sizedByFirst struct{}

func (sizedByFirst) MinSize(objects []fyne.CanvasObject) fyne.Size { return objects[0].MinSize() }

func (sizedByFirst) Layout(objects []fyne.CanvasObject, size fyne.Size) {
	for _, object := range objects {
		object.Resize(size)
	}
}

// Segments is a choice of one among a few.
type Segments struct {
	*Box
	boxes  []*Box
	labels []*Text
}

// NewSegments makes Segments. It shows what it is told with Set, not what is pressed.
func NewSegments(labels []string, chosen int, choose func(index int)) Segments {
	var s Segments
	row := Row(2)
	for i, label := range labels {
		s.labels = append(s.labels, NewText(label, Style{Size: theme.SizeNameCaptionText, Bold: true}))
		s.boxes = append(s.boxes, Patch(Clear, Pad(6, 11, s.labels[i])))
		row.Add(Pressable(s.boxes[i], func() { choose(i) }))
	}
	s.Box = Patch(Track, Pad(3, 3, row))
	s.Set(chosen)
	return s
}

// Set marks one as chosen.
func (s Segments) Set(chosen int) {
	for i, box := range s.boxes {
		ink, fill := Muted, Clear
		if i == chosen {
			ink, fill = Ink, Raised
		}
		s.labels[i].SetColour(ink)
		box.SetFill(fill)
	}
}

// SetLabel replaces the words on one.
func (s Segments) SetLabel(index int, label string) {
	s.labels[index].SetText(label)
	s.Refresh()
}

// Switch shows a setting as on or off. Pressing it asks for the other.
func Switch(on bool, set func(bool)) fyne.CanvasObject {
	const height, knob, travel = 22, 16, 18
	fill := theme.ColorNameInputBorder
	left := float32(0)
	if on {
		fill, left = theme.ColorNamePrimary, travel
	}
	slider := Inset(0, left, 0, travel-left, Sized(knob, knob, canvas.NewCircle(color.White)))
	track := newBox(fill, Clear, height/2, Pad((height-knob)/2, (height-knob)/2, slider))
	return Pressable(Pad(4, 4, track), func() { set(!on) })
}

// Field is a line of text to edit.
type Field struct{ widget.Entry }

// NewField makes a Field.
func NewField(placeholder string) *Field {
	f := new(Field)
	f.PlaceHolder = placeholder
	f.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
	f.Scroll = container.ScrollHorizontalOnly
	f.ExtendBaseWidget(f)
	return f
}

// TypedShortcut also passes the window's own shortcuts on, which a focused entry would keep.
func (f *Field) TypedShortcut(shortcut fyne.Shortcut) {
	f.Entry.TypedShortcut(shortcut)
	_, custom := shortcut.(*desktop.CustomShortcut)
	if surface, ok := fyne.CurrentApp().Driver().CanvasForObject(f).(fyne.Shortcutable); ok && custom {
		surface.TypedShortcut(shortcut)
	}
}

// TypedKey leaves Escape to the window.
func (f *Field) TypedKey(key *fyne.KeyEvent) {
	f.Entry.TypedKey(key)
	surface := fyne.CurrentApp().Driver().CanvasForObject(f)
	if key.Name == fyne.KeyEscape && surface != nil && surface.OnTypedKey() != nil {
		surface.OnTypedKey()(key)
	}
}
