//go:build !headless

package look

import (
	"cmp"
	"math"
	"sort"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/glyph"
)

// Line is one escaped line that ends in an ellipsis where it does not fit. It
// costs far less to set than a Text, and so is for the rows of long lists.
type Line struct {
	widget.BaseWidget
	style Style
	full  []rune
	drawn canvas.Text
	// keepsEnd makes it lose its start instead.
	keepsEnd bool
}

// NewLine makes a Line.
func NewLine(text string, style Style) *Line {
	l := &Line{style: style}
	l.drawn.TextSize = theme.Size(cmp.Or(style.Size, theme.SizeNameText))
	l.drawn.TextStyle = fyne.TextStyle{Bold: style.Bold, Monospace: style.Mono}
	l.ExtendBaseWidget(l)
	l.SetText(text)
	return l
}

const longerThanAnyScreen = 400

// SetText replaces the text.
func (l *Line) SetText(text string) { l.set(control.Clip(text, longerThanAnyScreen), false) }

// SetPath replaces the text with one that loses its start where it does not fit, and so keeps a file's name.
func (l *Line) SetPath(path string) {
	if runes := []rune(path); len(runes) > longerThanAnyScreen {
		path = "…" + string(runes[len(runes)-longerThanAnyScreen:])
	}
	l.set(path, true)
}

func (l *Line) set(text string, keepsEnd bool) {
	text = glyph.Escape(text)
	if text != string(l.full) || keepsEnd != l.keepsEnd {
		l.full, l.keepsEnd = []rune(text), keepsEnd
		l.Refresh()
	}
}

// SetColour replaces the colour.
func (l *Line) SetColour(colour fyne.ThemeColorName) {
	if colour != l.style.Colour {
		l.style.Colour = colour
		l.Refresh()
	}
}

// fullWidth is the width at which nothing is cut, in whole points.
func (l *Line) fullWidth() float32 {
	return float32(math.Ceil(float64(l.measure(string(l.full)).Width)))
}

// cut keeps so many characters.
func (l *Line) cut(length int) string {
	if l.keepsEnd {
		return "…" + string(l.full[len(l.full)-length:])
	}
	return string(l.full[:length]) + "…"
}

// CreateRenderer implements fyne.Widget.
func (l *Line) CreateRenderer() fyne.WidgetRenderer {
	return lineRenderer{widget.NewSimpleRenderer(&l.drawn), l}
}

func (l *Line) measure(text string) fyne.Size {
	return fyne.MeasureText(text, l.drawn.TextSize, l.drawn.TextStyle)
}

type lineRenderer struct {
	fyne.WidgetRenderer
	line *Line
}

func (r lineRenderer) MinSize() fyne.Size { return r.line.measure("…") }
func (r lineRenderer) Refresh()           { r.Layout(r.line.Size()) }

func (r lineRenderer) Layout(size fyne.Size) {
	l := r.line
	text := string(r.line.full)
	if l.measure(text).Width > size.Width {
		tooWide := func(length int) bool { return l.measure(l.cut(length)).Width > size.Width }
		text = l.cut(max(sort.Search(len(l.full), tooWide)-1, 0))
	}
	l.drawn.Resize(size)
	if colour := theme.Color(cmp.Or(l.style.Colour, Ink)); text != l.drawn.Text || colour != l.drawn.Color {
		l.drawn.Text, l.drawn.Color = text, colour
		l.drawn.Refresh()
	}
}
