package browser

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"deskhand/server/fault"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/devtools"
)

// How long an action waits for what it has set off.
const (
	parsedWithin = 20 * time.Second
	// restWithin is for pictures, frames, fetches and downloads, any of which may never end.
	restWithin = 3 * time.Second
	stillFor   = 30 * time.Millisecond
	stillByMs  = 500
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

// moment is how things stood before an action.
type moment struct {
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
	return t.follow(ctx, "", action)
}

func (t *Tab) follow(ctx context.Context, words string, action func() error) (Outcome, error) {
	s := t.session
	var before moment
	s.update(func() {
		before = moment{
			t.url, t.documents, s.lastTab, s.lastSerial, len(s.downloads), slices.Collect(maps.Keys(t.requests)), words,
		}
		t.chooser = nil
	})
	// What an action does may well be to open a dialog, or to close its tab.
	if err := action(); err != nil && !errors.Is(err, errDialog) && !errors.Is(err, errClosed) {
		return Outcome{}, t.Explain(ctx, err)
	}
	t.settle(ctx, before)
	opened := locked(s, func() *Tab { return s.tabWhere(func(tab *Tab) bool { return tab.Number > before.lastTab }) })
	if opened != nil {
		opened.settle(ctx, moment{})
		if !locked(s, func() bool { return opened.closed }) { // as one does that was only a download
			opened.Select()
		}
	}
	s.await(ctx, restWithin, func() bool {
		return !slices.ContainsFunc(s.downloads[before.download:], func(download Download) bool {
			return download.State == "in_progress"
		})
	})
	return t.outcome(ctx, before), nil
}

// settle waits until the page has stopped loading, fetching and changing, or has had its time.
func (t *Tab) settle(ctx context.Context, before moment) {
	s := t.session
	// A blank pop-up never begins to load.
	if !s.await(ctx, time.Second/2, func() bool { return !t.untouched }) {
		s.update(func() { t.loading = t.loading && !t.untouched })
	}
	calm := func() bool {
		for id, request := range t.requests {
			if request.awaited && !slices.Contains(before.requests, id) {
				return t.obstacle() != nil
			}
		}
		return t.obstacle() != nil || !t.loading && len(t.loadingFrames) == 0
	}
	for range 4 { // a page may send the tab on, and on
		if !s.await(ctx, parsedWithin, func() bool { return t.obstacle() != nil || !t.loading || t.parsed }) {
			return
		}
		rested := s.await(ctx, restWithin, calm)
		_, err := t.top().step(ctx, "settle", query{Still: stillFor.Milliseconds(), Most: stillByMs})
		_, replaced := errors.AsType[*devtools.RefusalError](err)
		if !replaced && (err != nil || !rested || locked(s, calm)) {
			return
		}
	}
}

func (t *Tab) outcome(ctx context.Context, before moment) (o Outcome) {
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

// Open loads a URL that the client has been allowed to: one of an origin, or a file's.
// With words, its outline has only the lines that hold them.
func (t *Tab) Open(ctx context.Context, address, allowed, words string) (Outcome, error) {
	s := t.session
	s.update(func() { s.visited[allowed], t.crashed = true, false })
	s.enter(address)
	defer s.enter("")
	if dialog := t.State().Dialog; dialog != nil {
		if err := t.dismiss(ctx, dialog, dialog.Type == "beforeunload", ""); err != nil {
			return Outcome{}, err
		}
	}
	var loaded page.NavigateResult
	o, err := t.follow(ctx, words, func() (err error) {
		documents := locked(s, func() int { return t.documents })
		downloads := len(s.Downloads())
		loaded, err = call(ctx, t, t.wire, page.Navigate, page.NavigateParams{URL: address})
		if errors.Is(err, errHung) {
			devtools.Send(t.wire, page.StopLoading, cdp.Empty{})
			err = fault.Errorf(fault.Timeout, "the page did not begin to load within %s", answerWithin)
		}
		// The answer comes before the new document does, if there is to be one.
		if err == nil && loaded.LoaderID != "" && loaded.ErrorText != "net::ERR_ABORTED" {
			if !s.await(ctx, parsedWithin, func() bool {
				return t.documents > documents && t.url != "about:blank" || t.obstacle() != nil
			}) && !s.Ended() {
				return cmp.Or(ctx.Err(), error(errHung)) // the old page does not make way
			}
		} else if loaded.IsDownload {
			s.await(ctx, restWithin, func() bool { return len(s.downloads) > downloads })
		}
		return err
	})
	o.Moved = true
	if err == nil && loaded.ErrorText != "" && !loaded.IsDownload && len(o.Downloads) == 0 {
		o.Errors = append(o.Errors, Entry{Level: Request, Text: loaded.ErrorText, Origin: o.Origin})
	}
	return o, err
}

// enter tells the proxy where the client itself is sending a tab.
func (s *Session) enter(address string) {
	origin, _ := netguard.OriginOf(address) // a file has none
	s.update(func() { s.entering = origin })
}

// Step goes back, forward or, with 0, reloads.
func (t *Tab) Step(ctx context.Context, by int) (Outcome, error) {
	defer t.session.enter("")
	return t.Do(ctx, func() error {
		history, err := call(ctx, t, t.wire, page.GetNavigationHistory, cdp.Empty{})
		to := int(history.CurrentIndex) + by
		switch {
		case err != nil:
			return err
		case to < 0 || to >= len(history.Entries) || by != 0 && history.Entries[to].URL == "about:blank":
			return fault.Errorf(fault.NotFound, "the tab's history has no page there")
		}
		t.session.enter(history.Entries[to].URL)
		documents := locked(t.session, func() int { return t.documents })
		address := t.State().URL
		if by == 0 {
			_, err = call(ctx, t, t.wire, page.Reload, page.ReloadParams{})
		} else {
			_, err = call(ctx, t, t.wire, page.NavigateToHistoryEntry,
				page.NavigateToHistoryEntryParams{EntryID: history.Entries[to].ID})
		}
		t.session.await(ctx, restWithin, func() bool {
			return t.loading || t.documents != documents || t.url != address || t.obstacle() != nil
		})
		return err
	})
}

// Answer closes the tab's dialog, and follows what its page does then.
func (t *Tab) Answer(ctx context.Context, dialog *Dialog, accept bool, text string) (Outcome, error) {
	return t.follow(ctx, "", func() error { return t.dismiss(ctx, dialog, accept, text) })
}

func (t *Tab) dismiss(ctx context.Context, dialog *Dialog, accept bool, text string) error {
	_, err := devtools.Call(ctx, dialog.wire, page.HandleJavaScriptDialog,
		page.HandleJavaScriptDialogParams{Accept: accept, PromptText: text})
	t.session.await(ctx, restWithin, func() bool { return t.dialog != dialog || err != nil })
	return t.explain(err)
}
