//go:build !headless

package pages

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/tray/internal/look"
)

// record is a row in a list of calls or jobs.
type record struct {
	title, detail string
	icon          fyne.Resource
	colour        fyne.ThemeColorName
	// flag is a word on a pill, in flagColour.
	flag       string
	flagColour fyne.ThemeColorName
	chosen     bool
	faded      bool
	// undo is what the row's button does; without it there is no button.
	undo func()
}

// recordList is a scrolling list of records, which makes only the rows in sight.
type recordList struct {
	list    *widget.List
	empty   *fyne.Container
	content fyne.CanvasObject
	// rowHeight is the distance from one row to the next.
	rowHeight float32
}

func newRecordList(length func() int, at func(index int) record, choose func(index int)) *recordList {
	r := &recordList{empty: container.NewStack(), rowHeight: newRecordRow().MinSize().Height + theme.Padding()}
	r.list = widget.NewList(length,
		func() fyne.CanvasObject { return newRecordRow() },
		func(index int, row fyne.CanvasObject) { row.(*recordRow).set(at(index)) })
	// New rows come in at the top, so a choice is kept by its record, not by its place.
	r.list.OnSelected = func(index int) {
		choose(index)
		r.list.UnselectAll()
	}
	r.content = listCard(container.NewStack(r.list, r.empty))
	return r
}

// refresh draws the rows again, or what emptyContent makes if there are none.
func (r *recordList) refresh(emptyContent func() fyne.CanvasObject) {
	if r.list.Length() == 0 {
		look.Fill(r.empty, emptyContent())
	} else if len(r.empty.Objects) > 0 {
		look.Fill(r.empty)
	}
	r.list.Refresh()
}

type recordRow struct {
	widget.BaseWidget
	shown         record
	back          *look.Box
	marks         map[[2]string]fyne.CanvasObject // drawing an icon is slow, so each is kept
	mark, line    *fyne.Container
	title, detail *look.Line
	flag          look.Pill
	button        *button
}

func newRecordRow() *recordRow {
	r := &recordRow{
		title:  look.NewLine("", look.Style{}),
		detail: look.NewLine("", look.Caption),
		flag:   look.NewPill(),
		button: iconButton(theme.NewColoredResource(theme.ContentUndoIcon(), look.Accent), "Undo", nil),
		mark:   container.NewStack(),
		marks:  map[[2]string]fyne.CanvasObject{},
	}
	r.button.Hide()
	r.back = look.Patch(look.Clear, look.Row(0))
	mark := look.Inset(0, 0, 0, 6, look.Row(0, look.Sized(28, 28, r.mark)))
	r.line = look.Between(mark, look.Column(0, r.title, r.detail), look.Row(8, r.flag.Box, r.button))
	r.ExtendBaseWidget(r)
	return r
}

func (r *recordRow) CreateRenderer() fyne.WidgetRenderer {
	return widget.NewSimpleRenderer(container.NewStack(r.back, look.Inset(5, 10, 5, 14, r.line)))
}

func (r *recordRow) set(record record) {
	was := r.shown
	r.shown = record
	r.button.OnTapped = record.undo
	if record.chosen != was.chosen {
		r.back.SetFill(rowFill(record.chosen))
	}
	if record.icon != was.icon || record.colour != was.colour {
		r.setMark(record.icon, record.colour)
	}
	flagChanged := record.flag != was.flag || record.flagColour != was.flagColour
	buttonChanged := (record.undo == nil) != (was.undo == nil)
	if flagChanged || buttonChanged {
		r.button.Hidden = record.undo == nil
		r.flag.Set(record.flag, record.flagColour)
		r.line.Objects[len(r.line.Objects)-1].Refresh()
		r.line.Layout.Layout(r.line.Objects, r.line.Size())
	}
	ink := look.Ink
	if record.faded {
		ink = look.Muted
	}
	r.title.SetColour(ink)
	r.title.SetText(record.title)
	r.detail.SetText(record.detail)
}

func (r *recordRow) setMark(icon fyne.Resource, colour fyne.ThemeColorName) {
	r.mark.Objects = nil
	if icon != nil {
		key := [2]string{icon.Name(), string(colour)}
		if r.marks[key] == nil {
			r.marks[key] = look.Emblem(icon, colour, 28)
		}
		r.mark.Objects = []fyne.CanvasObject{r.marks[key]}
	}
	r.mark.Refresh()
}
