package browser

import (
	"cmp"
	"context"
	"errors"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"deskhand/server/fault"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/devtools"
)

// Open loads a URL that the client has been allowed to: one of an origin, or a file's.
// With words, its outline has only the lines that hold them.
func (t *Tab) Open(ctx context.Context, address, allowed, words string) (Outcome, error) {
	s := t.session
	s.update(func() {
		s.visited[allowed] = true
		t.crashed = false
	})
	s.setDestination(address)
	defer s.setDestination("")
	if dialog := t.State().Dialog; dialog != nil {
		if err := t.closeDialog(ctx, dialog, dialog.Type == "beforeunload", ""); err != nil {
			return Outcome{}, err
		}
	}
	var loaded page.NavigateResult
	o, err := t.runAndWait(ctx, words, func() (err error) {
		documents := locked(s, func() int { return t.documents })
		downloads := len(s.Downloads())
		loaded, err = call(ctx, t, t.wire, page.Navigate, page.NavigateParams{URL: address})
		if errors.Is(err, errHung) {
			devtools.Send(t.wire, page.StopLoading, cdp.Empty{})
			err = fault.Errorf(fault.Timeout, "the page did not begin to load within %s", answerTimeout)
		}
		// The answer comes before the new document does, if there is to be one.
		if err == nil && loaded.LoaderID != "" && loaded.ErrorText != "net::ERR_ABORTED" {
			arrived := s.await(ctx, parseTimeout, func() bool {
				return t.documents > documents && t.url != "about:blank" || t.obstacle() != nil
			})
			if !arrived && !s.Ended() {
				return cmp.Or(ctx.Err(), error(errHung)) // the old page does not unload
			}
		} else if loaded.IsDownload {
			s.await(ctx, idleTimeout, func() bool { return len(s.downloads) > downloads })
		}
		return err
	})
	o.Moved = true
	if err == nil && loaded.ErrorText != "" && !loaded.IsDownload && len(o.Downloads) == 0 {
		o.Errors = append(o.Errors, Entry{Level: Request, Text: loaded.ErrorText, Origin: o.Origin})
	}
	return o, err
}

// setDestination tells the proxy where the client itself is sending a tab.
func (s *Session) setDestination(address string) {
	origin, _ := netguard.OriginOf(address) // a file has none
	s.update(func() { s.destination = origin })
}

// Step goes back, forward or, with 0, reloads.
func (t *Tab) Step(ctx context.Context, by int) (Outcome, error) {
	defer t.session.setDestination("")
	return t.Do(ctx, func() error {
		history, err := call(ctx, t, t.wire, page.GetNavigationHistory, cdp.Empty{})
		to := int(history.CurrentIndex) + by
		switch {
		case err != nil:
			return err
		case to < 0 || to >= len(history.Entries) || by != 0 && history.Entries[to].URL == "about:blank":
			return fault.Errorf(fault.NotFound, "the tab's history has no page there")
		}
		t.session.setDestination(history.Entries[to].URL)
		documents := locked(t.session, func() int { return t.documents })
		address := t.State().URL
		if by == 0 {
			_, err = call(ctx, t, t.wire, page.Reload, page.ReloadParams{})
		} else {
			_, err = call(ctx, t, t.wire, page.NavigateToHistoryEntry,
				page.NavigateToHistoryEntryParams{EntryID: history.Entries[to].ID})
		}
		t.session.await(ctx, idleTimeout, func() bool {
			return t.loading || t.documents != documents || t.url != address || t.obstacle() != nil
		})
		return err
	})
}
