//go:build !headless

package pages

import (
	"context"
	"errors"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

// callKind indexes callKinds.
type callKind = int

const (
	allCalls callKind = iota
	changingCalls
	deniedCalls
	failedCalls
	sensitiveCalls
)

var callKinds = []control.ActivityFilter{
	allCalls:       {},
	changingCalls:  {Changed: true},
	deniedCalls:    {Status: string(fault.Denied)},
	failedCalls:    {Status: control.StatusFailed},
	sensitiveCalls: {Severity: control.Low},
}

// activity is the page that lists calls, beside the details of the chosen one.
type activity struct {
	window  *Window
	feed    feed
	shown   callRange
	refresh func()

	kind       callKind
	since      time.Time
	kinds      look.Segments
	search     *look.Field
	count      *look.Line
	clearSince *button
	list       *recordList
	call       *callPane
	panes      *fyne.Container
}

func newActivity(w *Window) *page {
	a := &activity{window: w, feed: feed{client: w.link.Client}, count: look.NewLine("", look.Caption)}
	w.activity = a
	a.feed.setView(control.ActivityFilter{}, -1)
	a.refresh = link.Follow(w.link, a.feed.fetch, a.show)
	a.search = searchField("Search calls", func(string) { a.refilter() })
	a.kinds = boundSegments(&a.kind, a.refilter, "All", "Changes", "Denied", "Not done", "Secrets")
	a.clearSince = iconButton(theme.CancelIcon(), "", func() { a.showOnly(a.kind, time.Time{}) })
	a.clearSince.Hide()
	a.list = newRecordList(func() int { return a.shown.total }, a.record, func(index int) {
		if call, ok := a.shown.at(index); ok {
			a.call.show(call)
		}
	})
	a.call = newCallPane(w, func() {
		a.panes.Refresh()
		a.list.list.Refresh()
	})
	a.panes = look.Shares(gap, []float32{2, 3}, a.list.content, a.call.content)
	buttons := look.Row(8, a.clearSince, a.kinds.Box, secondaryButton("Export…", a.export))
	tools := look.Between(nil, a.search, look.Inset(0, 4, 0, 0, buttons))
	withCount := container.NewBorder(nil, look.Pad(0, 2, a.count), nil, nil, a.panes)
	return &page{
		subtitle: "Every call, newest first. Choose one to see what it changed.",
		content:  look.Inset(0, margin, 6, margin, look.Under(tools, 6, withCount)),
		events:   []control.Event{control.EventActivity},
		refresh:  a.refresh,
		find:     a.search,
	}
}

func (a *activity) filter() control.ActivityFilter {
	filter := callKinds[a.kind]
	filter.Search, filter.Since = a.search.Text, a.since
	return filter
}

// showOnly shows one kind of call, since a time.
func (a *activity) showOnly(kind callKind, since time.Time) {
	a.kind = kind
	a.since = since
	a.clearSince.Hidden = since.IsZero()
	a.clearSince.SetText("Since " + formatMinute(since))
	a.kinds.Set(kind)
	a.search.SetText("")
	a.refilter()
	a.window.body.Refresh()
}

func (a *activity) refilter() {
	a.feed.setView(a.filter(), -1)
	a.refresh()
}

func (a *activity) show(fetched callRange) {
	was := a.shown
	offset := a.list.list.GetScrollOffset()
	a.shown = fetched
	added := fetched.total - was.total
	switch {
	case fetched.filter != was.filter:
		scrollToTop(a.list.list)
	case offset > 0 && added > 0: // what is being read stays where it is
		a.list.list.Refresh()
		a.list.list.ScrollToOffset(offset + float32(added)*a.list.rowHeight)
	}
	a.list.refresh(a.empty)
	a.count.SetText(look.Count(fetched.total, "call"))
	for _, call := range fetched.calls {
		a.call.update(call)
	}
}

func (a *activity) empty() fyne.CanvasObject {
	if a.shown.filter != (control.ActivityFilter{}) {
		return emptyState(theme.SearchIcon(), "No calls match", "Try other words, or another kind of call.",
			secondaryButton("Show all", func() { a.showOnly(allCalls, time.Time{}) }))
	}
	return emptyState(theme.HistoryIcon(), "No calls yet",
		"Connect a client and ask it for something. All that it does appears here, with a way to undo it.",
		primaryButton("Connect a client", a.window.opener(clientsPage)))
}

// record gives the row at index. Since the list asks only for rows in sight, it also tells the
// feed which calls to fetch.
func (a *activity) record(index int) record {
	if a.shown.filter == a.filter() {
		older := a.shown.total - index
		if index < heldCalls/2 {
			older = -1
		}
		a.feed.setView(a.shown.filter, older)
		if !a.shown.covers(index) {
			a.refresh()
		}
	}
	call, held := a.shown.at(index)
	if !held {
		return record{}
	}
	row := a.window.callRecord(call)
	if a.call.content.Visible() { // the rows are narrow then
		row.flag = ""
		row.undo = nil
		row.chosen = call.ID == a.call.chosen.ID
		row.detail = joinDots(formatTime(call.Time), call.Client, call.Tool)
	}
	return row
}

func (a *activity) export() {
	w := a.window
	filter := a.filter()
	onChosen := func(file fyne.URIWriteCloser, err error) {
		if file == nil && err == nil {
			return
		}
		write := func(ctx context.Context) (string, error) {
			if err != nil {
				return "", err
			}
			format := control.CSV
			if file.URI().Extension() == ".jsonl" {
				format = control.JSONL
			}
			exportErr := w.link.Client.ExportActivity(ctx, filter, format, file)
			return file.URI().Path(), errors.Join(exportErr, file.Close())
		}
		link.Request(w.link, "export the calls", write, func(path string) {
			w.showToast("Exported to "+path, look.Good)
		})
	}
	chooser := dialog.NewFileSave(onChosen, w.frame)
	chooser.SetTitleText("Export these calls, as .csv or .jsonl")
	chooser.SetFileName("deskhand-activity.csv")
	w.showChooser(chooser)
}
