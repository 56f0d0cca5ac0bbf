//go:build !headless

package look

import (
	"cmp"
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
}

// NewLine makes a Line.
func NewLine(text string, style Style) *Line {
	l := &Line{style: style}
	l.ExtendBaseWidget(l)
	l.SetText(text)
	return l
}

// SetText replaces the text.
func (l *Line) SetText(text string) {
	const longerThanAnyScreen = 400
	text = control.Clip(text, longerThanAnyScreen)
	text = glyph.Escape(text)
	if text != string(l.full) {
		l.full = []rune(text)
		l.Refresh()
	}
}

// CreateRenderer implements fyne.Widget.
func (l *Line) CreateRenderer() fyne.WidgetRenderer {
	l.drawn.TextSize = theme.Size(cmp.Or(l.style.Size, theme.SizeNameText))
	l.drawn.TextStyle = fyne.TextStyle{Bold: l.style.Bold, Monospace: l.style.Mono}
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
		cut := func(length int) string { return string(l.full[:length]) + "…" }
		tooWide := func(length int) bool { return l.measure(cut(length)).Width > size.Width }
		text = cut(max(sort.Search(len(l.full), tooWide)-1, 0))
	}
	l.drawn.Resize(size)
	if colour := theme.Color(cmp.Or(l.style.Colour, Ink)); text != l.drawn.Text || colour != l.drawn.Color {
		l.drawn.Text, l.drawn.Color = text, colour
		l.drawn.Refresh()
	}
}
