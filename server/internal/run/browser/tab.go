package browser

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/devtools"
)

// answerTimeout is how long a page has to answer one call.
const answerTimeout = 20 * time.Second

// FileOrigin is the origin of every file: page.
const FileOrigin = "file:"

// Tab is one of a session's. Its fields are under the session's lock.
type Tab struct {
	Number  int
	session *Session
	target  target.ID
	wire    devtools.Wire

	// origin is empty until it has shown a page.
	url, origin string
	status      int
	// documents counts those that it has shown.
	documents                    int
	loading, parsed, unreachable bool
	// blankPopUp is a pop-up that has not begun to load.
	blankPopUp      bool
	closed, crashed bool
	dialog          *Dialog
	chooser         *chooser
	requests        map[network.RequestID]request
	// frameWires are those of the frames that have a process of their own.
	frameWires    map[cdp.FrameID]devtools.Wire
	frameOrigins  map[cdp.FrameID]string
	loadingFrames map[cdp.FrameID]bool

	// refRanges say which frame each ref is of. They are for whoever has the turn.
	refRanges []refRange
}

// request is one that is under way.
type request struct {
	line string
	// awaited says that what the page shows may depend on it.
	awaited bool
}

// Dialog is an alert, a confirm, a prompt or a beforeunload.
type Dialog struct {
	Type    string `json:"type"`
	Message string `json:"message,omitempty"`
	Default string `json:"default,omitempty"`
	wire    devtools.Wire
}

type chooser struct {
	wire  devtools.Wire
	input cdp.BackendNodeID
}

func newTab(s *Session, number int, id target.ID, wire devtools.Wire) *Tab {
	return &Tab{
		Number:        number,
		session:       s,
		target:        id,
		wire:          wire,
		url:           "about:blank",
		requests:      map[network.RequestID]request{},
		frameWires:    map[cdp.FrameID]devtools.Wire{},
		frameOrigins:  map[cdp.FrameID]string{},
		loadingFrames: map[cdp.FrameID]bool{},
	}
}

func (t *Tab) mainFrame() cdp.FrameID { return cdp.FrameID(t.target) }

// originOf is empty for a document that takes the origin of whatever made it.
func originOf(address string) string {
	address = strings.TrimPrefix(address, "blob:")
	if origin, ok := netguard.OriginOf(address); ok {
		return origin.String()
	}
	switch scheme, _, _ := strings.Cut(address, ":"); scheme {
	case "about", "data", "", "null":
		return ""
	default:
		return scheme + ":"
	}
}

// FileOf gives the path of a file: URL.
func FileOf(address string) (string, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return "", err
	}
	parsed.RawQuery, parsed.Fragment, parsed.ForceQuery = "", "", false
	return fspath.Expand(parsed.String())
}

// State is where a tab is.
type State struct {
	URL, Origin string
	Dialog      *Dialog
}

// State may be called without the session's turn.
func (t *Tab) State() State {
	return locked(t.session, func() State { return State{t.url, t.origin, t.dialog} })
}

// Select makes it the current tab.
func (t *Tab) Select() {
	t.session.update(func() { t.session.current = t })
	devtools.Send(t.wire, page.BringToFront, cdp.Empty{})
}

// Close closes it without asking its page.
func (t *Tab) Close(ctx context.Context) error {
	_, err := devtools.Call(ctx, t.session.process.Wire, target.CloseTarget,
		target.CloseTargetParams{TargetID: t.target})
	t.session.await(ctx, answerTimeout, func() bool { return t.closed || err != nil })
	return err
}

var (
	// errDialog ends a call that a dialog holds up.
	errDialog = errors.New("a dialog is open")
	errClosed = fault.Errorf(fault.NotFound, "the tab has closed").WithHint("browser_tabs lists those that are open.")
	errHung   = fault.Errorf(fault.Timeout, "the page has stopped answering").
			WithHint("Close its tab with browser_tabs.")
	errCrash = fault.Errorf(fault.Unavailable, "the tab has crashed").WithHint("browser_open_page loads a page again.")
)

// obstacle says why the page can answer no call. The session's lock is held.
func (t *Tab) obstacle() error {
	switch {
	case t.closed:
		return errClosed
	case t.dialog != nil:
		return errDialog
	case t.crashed:
		return errCrash
	}
	return nil
}

// call ends as soon as the page cannot answer it.
func call[P, R any](
	ctx context.Context,
	t *Tab,
	wire devtools.Wire,
	command cdp.Command[P, R],
	params P,
) (none R, _ error) {
	if err := locked(t.session, t.obstacle); err != nil {
		return none, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		var obstacle error
		blocked := t.session.await(ctx, answerTimeout, func() bool {
			obstacle = t.obstacle()
			return obstacle != nil
		})
		if blocked {
			cancel(obstacle)
		} else if !t.session.Ended() {
			cancel(errHung)
		}
	}()
	return devtools.Call(ctx, wire, command, params)
}

// Ready says why the page cannot be read or driven now.
func (t *Tab) Ready() error { return t.explain(locked(t.session, t.obstacle)) }

// explain turns errDialog and the browser's refusals into errors for a client.
func (t *Tab) explain(err error) error {
	dialog := t.State().Dialog
	if errors.Is(err, errDialog) && dialog != nil {
		return fault.Errorf(fault.Conflict, "the page is held up by a dialog (%s): %.500q",
			dialog.Type, dialog.Message).
			WithHint("Answer it with browser_dialog.")
	}
	_, refused := errors.AsType[*devtools.RefusalError](err)
	if refused || errors.Is(err, errDialog) {
		return fault.Errorf(fault.Conflict, "the page changed under the call: %v", err).
			WithHint("Look with browser_snapshot.")
	}
	return err
}
