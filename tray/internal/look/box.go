//go:build !headless

package look

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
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

// Card is an outlined box in the Paper colour.
func Card(content fyne.CanvasObject) *Box { return newBox(Paper, Border, 8, content) }

// Outline gives a control the border of a text field.
func Outline(content fyne.CanvasObject) *Box {
	return newBox(Clear, theme.ColorNameInputBorder, 7, Pad(1, 1, content))
}

// Band is a flat strip, such as a footer or a sidebar.
func Band(fill fyne.ThemeColorName, content fyne.CanvasObject) *Box {
	return newBox(fill, Clear, 0, content)
}

// Patch is a rounded spot of colour.
func Patch(fill fyne.ThemeColorName, content fyne.CanvasObject) *Box {
	return newBox(fill, Clear, 7, content)
}

// Notice is an outlined spot of a colour that Pill takes.
func Notice(colour fyne.ThemeColorName, content fyne.CanvasObject) *Box {
	return newBox(soft[colour], colour, 8, content)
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

// Soft is the background for a colour that Pill takes.
func Soft(colour fyne.ThemeColorName) fyne.ThemeColorName { return soft[colour] }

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

// Fact is an icon with a text that wraps beside it.
func Fact(icon fyne.Resource, colour fyne.ThemeColorName, text *Text) *fyne.Container {
	return Between(Inset(0, 0, 0, 4, Icon(icon, colour, 17)), text, nil)
}
