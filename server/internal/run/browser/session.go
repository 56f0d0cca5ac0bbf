package browser

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"

	"deskhand/server/fault"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/devtools"
	"deskhand/server/internal/state/store"
)

const maxTabs = 20

// Access is what a client may reach, as of its latest call. The functions must not block.
type Access struct {
	Origin func(netguard.Origin) bool
	// Denies holds even for an origin that the session has visited, and for what a page embeds.
	Denies func(netguard.Origin) bool
	// File is given a resolved path.
	File func(path string) bool
}

// Session is one client's tabs, cookies and downloads. Its methods, and those
// of its tabs, are for whoever has taken its Turn.
type Session struct {
	ID string
	Kind

	pool        *Pool
	client      string
	process     *process
	context     cdp.BrowserContextID
	proxy       *netguard.Proxy
	downloadDir string
	idle        *time.Timer
	turn        chan struct{}
	released    bool // under Pool.changing
	nextRef     int

	mu sync.Mutex
	// changed is closed, and replaced, at every event.
	changed chan struct{}
	access  Access
	// visited are the origins and files that the client was allowed to open, if only once.
	visited map[string]bool
	// crossings are the origins that it may reach although a sandbox's wall lies between.
	crossings   map[netguard.Origin]bool
	destination netguard.Origin
	tabs        []*Tab
	current     *Tab
	lastTab     int
	records
}

func newSession(p *Pool, client string, kind Kind) (_ *Session, err error) {
	s := &Session{
		ID: store.NewID("bs"), Kind: kind, pool: p, client: client, nextRef: 1,
		turn: make(chan struct{}, 1), changed: make(chan struct{}), visited: map[string]bool{},
		crossings: map[netguard.Origin]bool{},
	}
	// Outside the state folder, which no tool may read.
	if s.downloadDir, err = os.MkdirTemp("", "deskhand-downloads-"); err != nil {
		return nil, err
	}
	rules := netguard.Rules{
		IsOwnPort: p.isOwnPort,
		Allowed:   s.allowed,
		Denies:    s.denies,
		IsOpen:    s.isOpen,
		ZoneOf:    p.options.ZoneOf,
		Loopback:  s.checkLoopback,
	}
	if kind.IsWalled() {
		rules.Walls = s.checkWalls
	}
	s.proxy, err = netguard.Start(rules, s.noteFailure)
	if err != nil {
		return nil, errors.Join(err, os.Remove(s.downloadDir))
	}
	s.idle = time.AfterFunc(maxIdleTime, func() { p.End(s) })
	s.idle.Stop()
	return s, nil
}

func (s *Session) makeContext(ctx context.Context) error {
	if s.Profile == "" {
		made, err := devtools.Call(ctx, s.process.Wire, target.CreateBrowserContext, target.CreateBrowserContextParams{
			ProxyServer: s.proxy.Address().String(), ProxyBypassList: devtools.NoBypass,
		})
		s.context = made.BrowserContextID
		if err != nil {
			return err
		}
	}
	_, err := devtools.Call(ctx, s.process.Wire, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: "allowAndName", BrowserContextID: s.context, DownloadPath: s.downloadDir, EventsEnabled: new(true),
	})
	return err
}

func (s *Session) release() {
	s.released = true
	s.idle.Stop()
	s.proxy.Close()
	_ = os.RemoveAll(s.downloadDir) // it lies in the temporary folder
	s.update(func() {
		for _, tab := range s.tabs {
			tab.closed = true
		}
	})
}

// Ended reports whether the session's browser has gone.
func (s *Session) Ended() bool {
	select {
	case <-s.process.Ended():
		return true
	default:
		return false
	}
}

// Turn waits for the session's other calls, and puts access in force.
func (s *Session) Turn(ctx context.Context, access Access) (done func(), _ error) {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s.idle.Reset(maxIdleTime)
	s.update(func() { s.access = access })
	if s.Ended() {
		<-s.turn
		return nil, devtools.ErrEnded
	}
	return func() { <-s.turn }, nil
}

// update changes the session's state, and wakes whoever awaits that.
func (s *Session) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await waits until a condition holds, and reports false if it does not in time. It checks it under s.mu.
func (s *Session) await(ctx context.Context, limit time.Duration, holds func() bool) bool {
	timeout := time.After(limit)
	for {
		s.mu.Lock()
		done := holds()
		changed := s.changed
		s.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
			continue
		case <-timeout:
		case <-ctx.Done():
		case <-s.process.Ended():
		}
		return false
	}
}

// locked reads the session's state.
func locked[T any](s *Session, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}

func (s *Session) allowed(origin netguard.Origin) bool {
	return locked(s, func() bool {
		return s.visited[origin.String()] || s.access.Origin != nil && s.access.Origin(origin)
	})
}

func (s *Session) allowsFile(path string) bool {
	return locked(s, func() bool { return s.visited[path] || s.access.File != nil && s.access.File(path) })
}

func (s *Session) denies(origin netguard.Origin) bool {
	return locked(s, func() bool { return s.access.Denies != nil && s.access.Denies(origin) })
}

func (s *Session) isOpen(origin netguard.Origin, loading bool) bool {
	return locked(s, func() bool {
		return s.destination == origin ||
			!loading && slices.ContainsFunc(s.tabs, func(tab *Tab) bool { return tab.origin == origin.String() })
	})
}

// Admit lets every page of the session reach a private origin.
func (s *Session) Admit(origin netguard.Origin) { s.proxy.Admit(origin) }

// Tabs lists the open ones, the oldest first.
func (s *Session) Tabs() []*Tab { return locked(s, func() []*Tab { return slices.Clone(s.tabs) }) }

// Current is the tab that the tools work on.
func (s *Session) Current() (*Tab, error) {
	if tab := locked(s, func() *Tab { return s.current }); tab != nil {
		return tab, nil
	}
	return nil, fault.Errorf(fault.NotFound, "the session has no tab left").WithHint("browser_open_page opens one.")
}

// NewTab opens a blank tab, which becomes the current one.
func (s *Session) NewTab(ctx context.Context) (tab *Tab, _ error) {
	if len(s.Tabs()) >= maxTabs {
		return nil, fault.Errorf(fault.Busy, "the session has %d tabs, which is the limit", maxTabs).
			WithHint("Close some with browser_tabs.")
	}
	made, err := devtools.Call(ctx, s.process.Wire, target.CreateTarget, target.CreateTargetParams{
		URL:              "about:blank",
		BrowserContextID: s.context,
	})
	if err != nil {
		return nil, err
	}
	opened := s.await(ctx, answerTimeout, func() bool {
		tab = s.tabWhere(func(tab *Tab) bool { return tab.target == made.TargetID })
		return tab != nil
	})
	if !opened {
		return nil, fault.Errorf(fault.Unavailable, "the browser opened no tab")
	}
	tab.Select()
	// The answer shows that the page is ready, so that no later event of it is missed.
	_, err = devtools.Call(ctx, tab.wire, page.GetFrameTree, cdp.Empty{})
	return tab, err
}

// tabWhere gives nil if there is none. s.mu is held.
func (s *Session) tabWhere(matches func(*Tab) bool) *Tab {
	if i := slices.IndexFunc(s.tabs, matches); i >= 0 {
		return s.tabs[i]
	}
	return nil
}
