//go:build !headless

package tray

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
	allCalls: {}, changingCalls: {Changed: true}, deniedCalls: {Status: string(fault.Denied)},
	failedCalls: {Status: control.StatusFailed}, sensitiveCalls: {Severity: control.Low},
}

// activity is the page that lists calls, beside the details of the chosen one.
type activity struct {
	ui      *ui
	feed    feed
	shown   stretch
	refresh func()

	kind   callKind
	since  time.Time
	kinds  look.Segments
	search *look.Field
	count  *look.Line
	widen  *button
	list   *records
	call   *callPane
	panes  *fyne.Container
}

func newActivity(u *ui) *page {
	a := &activity{ui: u, feed: feed{client: u.client}, count: look.NewLine("", look.Caption)}
	u.window.activity = a
	a.feed.lookAt(control.ActivityFilter{}, -1)
	a.refresh = follow(u.link, a.feed.fetch, a.show)
	a.search = search("Search calls", func(string) { a.refilter() })
	a.kinds = choice(&a.kind, a.refilter, "All", "Changes", "Denied", "Not done", "Secrets")
	a.widen = withIcon(theme.CancelIcon(), "", func() { a.narrow(a.kind, time.Time{}) })
	a.widen.Hide()
	a.list = newRecords(func() int { return a.shown.total }, a.record, func(index int) {
		if call, ok := a.shown.at(index); ok {
			a.call.show(call)
		}
	})
	a.call = newCallPane(u, func() {
		a.panes.Refresh()
		a.list.list.Refresh()
	})
	a.panes = look.Shares(gap, []float32{2, 3}, a.list.content, a.call.content)
	tools := look.Between(nil, a.search,
		look.Inset(0, 4, 0, 0, look.Row(8, a.widen, a.kinds.Box, secondary("Export…", a.export))))
	return &page{
		subtitle: "Every call, newest first. Choose one to see what it changed.",
		content: look.Inset(0, margin, 6, margin,
			look.Under(tools, 6, container.NewBorder(nil, look.Pad(0, 2, a.count), nil, nil, a.panes))),
		events: []control.Event{control.EventActivity}, refresh: a.refresh, find: a.search,
	}
}

func (a *activity) filter() control.ActivityFilter {
	filter := callKinds[a.kind]
	filter.Search, filter.Since = a.search.Text, a.since
	return filter
}

// narrow shows one kind of call, since a time.
func (a *activity) narrow(kind callKind, since time.Time) {
	a.kind = kind
	a.since = since
	a.widen.Hidden = since.IsZero()
	a.widen.SetText("Since " + minute(since))
	a.kinds.Set(kind)
	a.search.SetText("")
	a.refilter()
	a.ui.window.body.Refresh()
}

func (a *activity) refilter() {
	a.feed.lookAt(a.filter(), -1)
	a.refresh()
}

func (a *activity) show(fetched stretch) {
	was := a.shown
	offset := a.list.list.GetScrollOffset()
	a.shown = fetched
	switch added := fetched.total - was.total; {
	case fetched.filter != was.filter:
		a.list.list.ScrollToTop()
	case offset > 0 && added > 0: // what is being read stays where it is
		a.list.list.Refresh()
		a.list.list.ScrollToOffset(offset + float32(added)*a.list.pitch)
	}
	a.list.refresh(a.vacant)
	a.count.SetText(look.Count(fetched.total, "call"))
	for _, call := range fetched.calls {
		a.call.update(call)
	}
}

func (a *activity) vacant() fyne.CanvasObject {
	if a.shown.filter != (control.ActivityFilter{}) {
		return vacancy(theme.SearchIcon(), "No calls match", "Try other words, or another kind of call.",
			secondary("Show all", func() { a.narrow(allCalls, time.Time{}) }))
	}
	return vacancy(theme.HistoryIcon(), "No calls yet",
		"Connect a client and ask it for something. All that it does appears here, with a way to undo it.",
		primary("Connect a client", a.ui.window.opener(clientsPage)))
}

func (a *activity) record(index int) record {
	if a.shown.filter == a.filter() {
		older := a.shown.total - index
		if index < stretchRows/2 {
			older = -1
		}
		a.feed.lookAt(a.shown.filter, older)
		if !a.shown.covers(index) {
			a.refresh()
		}
	}
	call, held := a.shown.at(index)
	if !held {
		return record{}
	}
	row := a.ui.callRecord(call)
	if a.call.content.Visible() { // the rows are narrow then
		row.flag, row.undo, row.chosen = "", nil, call.ID == a.call.chosen.ID
		row.detail = dotted(clock(call.Time), call.Client, call.Tool)
	}
	return row
}

func (a *activity) export() {
	u := a.ui
	filter := a.filter()
	chooser := dialog.NewFileSave(func(file fyne.URIWriteCloser, err error) {
		if file == nil && err == nil {
			return
		}
		ask(u.link, "export the calls", func(ctx context.Context) (string, error) {
			if err != nil {
				return "", err
			}
			format := control.CSV
			if file.URI().Extension() == ".jsonl" {
				format = control.JSONL
			}
			return file.URI().Path(), errors.Join(u.client.ExportActivity(ctx, filter, format, file), file.Close())
		}, func(path string) { u.window.tell("Exported to "+path, look.Good) })
	}, u.window.frame)
	chooser.SetTitleText("Export these calls, as .csv or .jsonl")
	chooser.SetFileName("deskhand-activity.csv")
	u.window.showChooser(chooser)
}
