//go:build !headless

package look

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
)

// Box is content on a background that follows the theme.
type Box struct {
	widget.BaseWidget
	fill, stroke fyne.ThemeColorName
	back         *canvas.Rectangle
	content      fyne.CanvasObject
}

func newBox(fill, stroke fyne.ThemeColorName, radius float32, content fyne.CanvasObject) *Box {
	b := &Box{fill: fill, stroke: stroke, content: content, back: &canvas.Rectangle{CornerRadius: radius}}
	if stroke != Clear {
		b.back.StrokeWidth = 1
	}
	b.ExtendBaseWidget(b)
	return b
}

// Card is an outlined sheet of paper.
func Card(content fyne.CanvasObject) *Box { return newBox(Paper, Border, 8, content) }

// Band is a flat strip, such as a footer or a sidebar.
func Band(fill fyne.ThemeColorName, content fyne.CanvasObject) *Box {
	return newBox(fill, Clear, 0, content)
}

// Patch is a rounded spot of colour.
func Patch(fill fyne.ThemeColorName, content fyne.CanvasObject) *Box {
	return newBox(fill, Clear, 7, content)
}

// SetFill replaces the background.
func (b *Box) SetFill(fill fyne.ThemeColorName) {
	b.fill = fill
	b.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (b *Box) CreateRenderer() fyne.WidgetRenderer {
	renderer := boxRenderer{widget.NewSimpleRenderer(container.NewStack(b.back, b.content)), b}
	renderer.paint()
	return renderer
}

type boxRenderer struct {
	fyne.WidgetRenderer
	box *Box
}

func (r boxRenderer) paint() {
	r.box.back.FillColor, r.box.back.StrokeColor = theme.Color(r.box.fill), theme.Color(r.box.stroke)
}

func (r boxRenderer) Refresh() {
	r.paint()
	r.WidgetRenderer.Refresh()
}

// Pill is a word or two on a spot of colour.
type Pill struct {
	*Box
	text *Text
}

var soft = map[fyne.ThemeColorName]fyne.ThemeColorName{
	Good: SoftGood, Caution: SoftCaution, Bad: SoftBad, Accent: SoftAccent, Muted: Chrome,
}

// NewPill makes a Pill, hidden until it is Set. Put its Box in a layout.
func NewPill() Pill {
	text := NewText("", Style{Size: theme.SizeNameCaptionText, Bold: true})
	pill := Pill{Patch(Clear, Pad(3, 9, text)), text}
	pill.Hide()
	return pill
}

// Set shows text in Good, Caution, Bad, Accent or Muted. Empty text hides it.
func (p Pill) Set(text string, colour fyne.ThemeColorName) {
	p.Hidden = text == ""
	p.text.SetText(text)
	p.text.SetColour(colour)
	p.SetFill(soft[colour])
}

// Pad puts space above and below content, and at its sides.
func Pad(vertical, horizontal float32, content fyne.CanvasObject) *fyne.Container {
	return container.New(layout.NewCustomPaddedLayout(vertical, vertical, horizontal, horizontal), content)
}

// Column stacks objects with a gap between them.
func Column(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	return container.New(layout.NewCustomPaddedVBoxLayout(gap), objects...)
}

// Row lines objects up with a gap between them, each centred in the height.
func Row(gap float32, objects ...fyne.CanvasObject) *fyne.Container {
	row := container.New(layout.NewCustomPaddedHBoxLayout(gap))
	for _, object := range objects {
		row.Add(container.NewCenter(object))
	}
	return row
}

// Between gives middle the width that left and right, which may be nil, leave.
func Between(left, middle, right fyne.CanvasObject) *fyne.Container {
	return container.NewBorder(nil, nil, left, right, middle)
}

// Sized fixes the size of content.
func Sized(width, height float32, content fyne.CanvasObject) *fyne.Container {
	return container.NewGridWrap(fyne.NewSize(width, height), content)
}

// Fact is an icon with a text that wraps beside it.
func Fact(icon fyne.Resource, colour fyne.ThemeColorName, text *Text) *fyne.Container {
	mark := Sized(17, 17, widget.NewIcon(theme.NewColoredResource(icon, colour)))
	return Between(container.New(layout.NewCustomPaddedLayout(0, 0, 0, 4), mark), text, nil)
}
