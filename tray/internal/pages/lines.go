//go:build !headless

package pages

import (
	"cmp"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/tray/internal/look"
)

// listLine is a row of one line, in three parts. Only text is cut where they do not fit.
type listLine struct {
	lead, text, tail string
	// isPath makes text lose its start rather than its end.
	isPath bool
	// Without colours, text is in Ink and the rest is Muted.
	leadColour, colour, tailColour fyne.ThemeColorName
	chosen                         bool
	tick                           tickState
}

// tickState is what a line of a list with ticks has before it.
type tickState int

const (
	noTick tickState = iota
	unticked
	ticked
)

// lineStyle is what all the rows of a lineList share.
type lineStyle struct {
	height   float32
	lead     look.Style
	text     look.Style
	hasTicks bool
	// leadWidth, if set, puts the leads in a column of their own.
	leadWidth float32
}

// lineList is a scrolling list of listLines, which makes only the rows in sight.
type lineList struct {
	*widget.List
	// rowHeight is the distance from one row to the next.
	rowHeight float32
}

func newLineList(style lineStyle, length func() int, at func(index int) listLine, press func(index int)) lineList {
	list := widget.NewList(length,
		func() fyne.CanvasObject { return newLineRow(style) },
		func(index int, row fyne.CanvasObject) { row.(*lineRow).set(at(index), func() { press(index) }) })
	list.HideSeparators = true
	// Rows come and go, so a choice is kept by what it shows, not by its place.
	list.OnSelected = func(index int) {
		list.UnselectAll()
		press(index)
	}
	return lineList{list, style.height + theme.Padding()}
}

type lineRow struct {
	widget.BaseWidget
	height           float32
	chosen           bool
	back             *look.Box
	check            *widget.Check
	lead, text, tail *look.Line
	phrase, content  *fyne.Container
}

func newLineRow(style lineStyle) *lineRow {
	r := &lineRow{
		height: style.height,
		back:   look.Patch(look.Clear, look.Row(0)),
		lead:   look.NewLine("", style.lead),
		text:   look.NewLine("", style.text),
		tail:   look.NewLine("", look.Style{}),
	}
	const space = 6
	r.phrase = look.Phrase(space, style.leadWidth, r.lead, r.text, r.tail)
	if style.hasTicks {
		r.check = widget.NewCheck("", nil)
		r.content = look.Between(tickColumn(r.check, style.height), r.phrase, nil)
	} else {
		r.content = look.Inset(0, 10, 0, 4, r.phrase)
	}
	r.ExtendBaseWidget(r)
	return r
}

// tickColumn keeps its width while the tick in it is hidden.
func tickColumn(check *widget.Check, height float32) fyne.CanvasObject {
	return look.Sized(30, height, container.NewStack(check))
}

func (r *lineRow) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(container.NewStack(r.back, r.content))
}

func (r *lineRow) MinSize() fyne.Size { return fyne.NewSize(0, r.height) }

func (r *lineRow) set(line listLine, press func()) {
	if line.chosen != r.chosen {
		r.chosen = line.chosen
		r.back.SetFill(rowFill(line.chosen))
	}
	r.lead.SetText(line.lead)
	r.lead.SetColour(cmp.Or(line.leadColour, look.Muted))
	if line.isPath {
		r.text.SetPath(line.text)
	} else {
		r.text.SetText(line.text)
	}
	r.text.SetColour(line.colour)
	r.tail.SetText(line.tail)
	r.tail.SetColour(cmp.Or(line.tailColour, look.Muted))
	r.phrase.Refresh()
	if r.check != nil {
		r.check.OnChanged = func(bool) { press() }
		r.check.Checked = line.tick == ticked
		r.check.Hidden = line.tick == noTick
		r.check.Refresh()
	}
}

func rowFill(chosen bool) fyne.ThemeColorName {
	if chosen {
		return look.SoftAccent
	}
	return look.Clear
}

// listCard puts a list in an outlined box.
func listCard(list fyne.CanvasObject) fyne.CanvasObject { return look.Card(look.Pad(4, 4, list)) }

// scrollToTop stands in for List.ScrollToTop, which in Fyne 2.7.1 panics if the list has not been drawn yet.
func scrollToTop(list *widget.List) {
	if list.GetScrollOffset() > 0 {
		list.ScrollToTop()
	}
}
