package browser

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/devtools"
)

// How long an action waits for what it has set off.
const (
	parseTimeout = 20 * time.Second
	// idleTimeout is for pictures, frames, fetches and downloads, any of which may never end.
	idleTimeout = 3 * time.Second
	stillFor    = 30 * time.Millisecond
	// A page counts as settled once it has not changed for stillFor, or after maxSettleMs.
	maxSettleMs = 500
	// changesBudget is the most bytes of outline in an action's reply.
	changesBudget = 8000
)

// Outcome is what came of an action.
type Outcome struct {
	// Tab is the current one: a tab that the action opened, if it did.
	Tab *Tab
	State
	// Moved says that the tab or its address is another.
	Moved bool
	// Status is that of a new document's response.
	Status int
	// Unreachable says that the tab shows the browser's error page.
	Unreachable bool
	Loading     bool
	// ChoosingFile says that the page has asked for a file.
	ChoosingFile bool
	Outline
	Downloads []Download
	Errors    []Entry
	Failures  []netguard.Failure
}

// stateBefore is how things stood before an action.
type stateBefore struct {
	url                                  string
	documents, lastTab, serial, download int
	requests                             []network.RequestID
	// query narrows the outline that follows.
	query string
}

// Do runs an action, waits for what it sets off, and says what changed.
func (t *Tab) Do(ctx context.Context, action func() error) (Outcome, error) {
	if err := t.Ready(); err != nil {
		return Outcome{}, err
	}
	if err := t.top().inAll(ctx, "mark", query{}, func(*frame, answer) {}); err != nil {
		return Outcome{}, t.explain(err)
	}
	return t.runAndWait(ctx, "", action)
}

func (t *Tab) runAndWait(ctx context.Context, words string, action func() error) (Outcome, error) {
	s := t.session
	var before stateBefore
	s.update(func() {
		before = stateBefore{
			url:       t.url,
			documents: t.documents,
			lastTab:   s.lastTab,
			serial:    s.lastSerial,
			download:  len(s.downloads),
			requests:  slices.Collect(maps.Keys(t.requests)),
			query:     words,
		}
		t.chooser = nil
	})
	// What an action does may well be to open a dialog, or to close its tab.
	err := action()
	if err != nil && !errors.Is(err, errDialog) && !errors.Is(err, errClosed) {
		return Outcome{}, t.Explain(ctx, err)
	}
	t.settle(ctx, before)
	opened := locked(s, func() *Tab { return s.tabWhere(func(tab *Tab) bool { return tab.Number > before.lastTab }) })
	if opened != nil {
		opened.settle(ctx, stateBefore{})
		closed := locked(s, func() bool { return opened.closed }) // a tab that was only a download closes itself
		if !closed {
			opened.Select()
		}
	}
	s.await(ctx, idleTimeout, func() bool {
		return !slices.ContainsFunc(s.downloads[before.download:], func(download Download) bool {
			return download.State == "in_progress"
		})
	})
	return t.outcome(ctx, before), nil
}

// settle waits until the page has stopped loading, fetching and changing, or has had its time.
func (t *Tab) settle(ctx context.Context, before stateBefore) {
	s := t.session
	// A blank pop-up never begins to load.
	began := s.await(ctx, time.Second/2, func() bool { return !t.blankPopUp })
	if !began {
		s.update(func() { t.loading = t.loading && !t.blankPopUp })
	}
	idle := func() bool {
		for id, request := range t.requests {
			if request.awaited && !slices.Contains(before.requests, id) {
				return t.obstacle() != nil
			}
		}
		return t.obstacle() != nil || !t.loading && len(t.loadingFrames) == 0
	}
	for range 4 { // a page may redirect several times
		parsed := s.await(ctx, parseTimeout, func() bool { return t.obstacle() != nil || !t.loading || t.parsed })
		if !parsed {
			return
		}
		becameIdle := s.await(ctx, idleTimeout, idle)
		_, err := t.top().step(ctx, "settle", query{Still: stillFor.Milliseconds(), Most: maxSettleMs})
		if _, replaced := errors.AsType[*devtools.RefusalError](err); replaced {
			continue
		}
		if err != nil || !becameIdle || locked(s, idle) {
			return
		}
	}
}

func (t *Tab) outcome(ctx context.Context, before stateBefore) (o Outcome) {
	s := t.session
	s.update(func() {
		o.Downloads = slices.Clone(s.downloads[before.download:])
		o.Failures = s.failures
		s.failures = nil
		for _, entry := range s.entries {
			if entry.serial > before.serial && (entry.Level == Error || entry.Level == Request) {
				o.Errors = append(o.Errors, entry)
			}
		}
		o.Tab = s.current
		if o.Tab == nil {
			return
		}
		now := o.Tab
		o.State = State{now.url, now.origin, now.dialog}
		o.Unreachable = now.unreachable
		o.Loading = now.loading && !now.parsed
		o.ChoosingFile = now.chooser != nil
		o.Moved = now != t || now.url != before.url
		if now != t || now.documents != before.documents {
			o.Status = now.status
		}
	})
	if o.Tab == nil || o.Dialog != nil || o.Unreachable || o.Loading {
		return o
	}
	step := "changes"
	if o.Tab != t || before.query != "" {
		step = "outline"
	}
	// The action has been done, whether or not the page can be read now.
	o.Outline, _ = o.Tab.top().outline(ctx, step, query{Budget: changesBudget, Query: before.query})
	// A page may have moved on while it was read.
	o.Whole = o.Whole || o.Tab != t
	if o.Tab.State().Origin != o.Origin {
		o.Outline = Outline{}
	}
	return o
}

// Answer closes the tab's dialog, and follows what its page does then.
func (t *Tab) Answer(ctx context.Context, dialog *Dialog, accept bool, text string) (Outcome, error) {
	return t.runAndWait(ctx, "", func() error { return t.closeDialog(ctx, dialog, accept, text) })
}

func (t *Tab) closeDialog(ctx context.Context, dialog *Dialog, accept bool, text string) error {
	_, err := devtools.Call(ctx, dialog.wire, page.HandleJavaScriptDialog,
		page.HandleJavaScriptDialogParams{Accept: accept, PromptText: text})
	t.session.await(ctx, idleTimeout, func() bool { return t.dialog != dialog || err != nil })
	return t.explain(err)
}
