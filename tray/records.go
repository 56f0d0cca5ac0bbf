//go:build !headless

package tray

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
	status        string
	colour        fyne.ThemeColorName
	// act is what the row's button does; without it there is no button.
	act func()
}

// records is a scrolling list of them.
type records struct {
	rows    []record
	list    *widget.List
	empty   fyne.CanvasObject
	content fyne.CanvasObject
}

func newRecords(button string, icon fyne.Resource, emptyTitle, emptyHint string) *records {
	r := &records{empty: container.NewCenter(look.Column(4,
		look.NewText(emptyTitle, look.Style{Bold: true, Centre: true}),
		look.NewText(emptyHint, look.Style{Colour: look.Muted, Centre: true})))}
	r.list = widget.NewList(
		func() int { return len(r.rows) },
		func() fyne.CanvasObject { return newRecordRow(button, icon) },
		func(index int, row fyne.CanvasObject) { row.(*recordRow).set(r.rows[index]) })
	r.content = look.Card(look.Pad(3, 3, container.NewStack(r.list, r.empty)))
	return r
}

func (r *records) set(rows []record) {
	r.rows = rows
	if len(rows) == 0 {
		r.empty.Show()
	} else {
		r.empty.Hide()
	}
	r.list.Refresh()
}

type recordRow struct {
	widget.BaseWidget
	title, detail *look.Text
	status        look.Pill
	button        *widget.Button
}

func newRecordRow(button string, icon fyne.Resource) *recordRow {
	row := &recordRow{
		title:  look.NewText("", look.Style{Cut: true}),
		detail: look.NewText("", look.Style{Colour: look.Muted, Size: theme.SizeNameCaptionText, Cut: true}),
		status: look.NewPill(),
		button: widget.NewButtonWithIcon(button, theme.NewPrimaryThemedResource(icon), nil),
	}
	row.ExtendBaseWidget(row)
	return row
}

func (r *recordRow) CreateRenderer() fyne.WidgetRenderer {
	slot := r.button.MinSize()
	right := look.Row(10, r.status.Box, look.Sized(slot.Width, slot.Height, container.NewStack(r.button)))
	return widget.NewSimpleRenderer(look.Pad(6, 12, look.Between(nil, look.Column(1, r.title, r.detail), right)))
}

func (r *recordRow) set(record record) {
	const longerThanAnyRow = 300
	title, _ := look.Shorten(record.title, longerThanAnyRow)
	detail, _ := look.Shorten(record.detail, longerThanAnyRow)
	r.title.SetText(title)
	r.detail.SetText(detail)
	r.status.Set(record.status, record.colour)
	r.button.OnTapped, r.button.Hidden = record.act, record.act == nil
	r.Refresh()
}
