// Package browser keeps the sessions in which agents browse: isolated contexts
// in a shared browser, or a named profile in a browser of its own.
package browser

import (
	"context"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"deskhand/server/fault"
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/devtools"
	"deskhand/server/internal/run/sandbox"
	"deskhand/server/internal/state/store"
)

// The limits.
const (
	maxSessions  = 8
	maxPerClient = 3
	maxIdleTime  = 15 * time.Minute
)

// Options configure NewPool.
type Options struct {
	// Dir holds the profiles.
	Dir string
	// Program is the browser that the config names, or "".
	Program func() string
	// IsOwnPort finds the ports of Deskhand's server.
	IsOwnPort func(port uint16) bool
	Sandboxes *sandbox.Service
	// ZoneOf is netguard's if nil.
	ZoneOf func(netip.Addr) netguard.Zone
}

// Kind is what a session keeps from its start.
type Kind struct {
	Headless bool
	Profile  string
	// Sandbox is the one whose pages it is for, if any. It then has no Profile.
	Sandbox sandbox.ID
}

// Pool is safe for concurrent use.
type Pool struct {
	options Options
	// changing is held while a session opens or closes.
	changing sync.Mutex

	mu       sync.Mutex
	sessions []*Session
	closed   bool
}

// process is a browser with the sessions that it serves.
type process struct {
	*devtools.Browser
	dataDir string
	// deadEnd takes the traffic of a shared browser that belongs to no session.
	deadEnd net.Listener
}

// NewPool starts nothing yet.
func NewPool(options Options) *Pool { return &Pool{options: options} }

// Sweep removes what a browser left when Deskhand was killed.
func (p *Pool) Sweep() { _ = os.RemoveAll(p.scratch()) } // the next start tries again

func (p *Pool) scratch() string { return filepath.Join(p.options.Dir, "scratch") }

func (p *Pool) all() []*Session {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.sessions)
}

// Of lists a client's sessions, those of a browser that has ended too. The last is the latest to be put in front.
func (p *Pool) Of(client string) []*Session {
	return slices.DeleteFunc(p.all(), func(s *Session) bool { return s.client != client })
}

// PutInFront makes a session the last that Of lists.
func (p *Pool) PutInFront(s *Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if at := slices.Index(p.sessions, s); at >= 0 {
		p.sessions = append(slices.Delete(p.sessions, at, at+1), s)
	}
}

// Installed says why no browser can be started.
func (p *Pool) Installed() error {
	_, err := devtools.Find(p.options.Program())
	return err
}

// Refuses says why an origin can never be visited, as far as its spelling tells.
func (p *Pool) Refuses(origin netguard.Origin) netguard.Reason {
	return netguard.Rules{IsOwnPort: p.isOwnPort, ZoneOf: p.options.ZoneOf}.Refuses(origin)
}

// isOwnPort counts the proxies too, or a page could use another session's.
func (p *Pool) isOwnPort(port uint16) bool {
	return p.options.IsOwnPort(port) ||
		slices.ContainsFunc(p.all(), func(s *Session) bool { return s.proxy.Address().Port() == port })
}

// Open makes a session with one blank tab.
func (p *Pool) Open(ctx context.Context, client string, kind Kind) (_ *Session, err error) {
	p.changing.Lock()
	defer p.changing.Unlock()
	for _, s := range p.all() {
		if s.Ended() {
			p.close(s)
		}
	}
	if err := p.checkRoom(client, kind); err != nil {
		return nil, err
	}
	s, err := newSession(p, client, kind)
	if err != nil {
		return nil, err
	}
	s.process, err = p.processFor(ctx, s)
	if err != nil {
		s.release()
		return nil, err
	}
	err = s.makeContext(ctx)
	if err == nil {
		p.mu.Lock()
		p.sessions = append(p.sessions, s)
		p.mu.Unlock()
		s.idle.Reset(maxIdleTime)
		_, err = s.NewTab(ctx)
	}
	if err != nil {
		p.close(s)
		return nil, err
	}
	return s, nil
}

// processFor returns the running browser of a session's kind, or else starts one.
func (p *Pool) processFor(ctx context.Context, s *Session) (*process, error) {
	for _, other := range p.all() {
		if other.Headless == s.Headless && other.Profile == s.Profile {
			return other.process, nil
		}
	}
	return p.launch(ctx, s.Kind, s.proxy.Address().String())
}

func (p *Pool) checkRoom(client string, kind Kind) error {
	all := p.all()
	switch {
	case p.closed:
		return context.Canceled
	case kind.Profile != "" && slices.ContainsFunc(all, func(s *Session) bool { return s.Profile == kind.Profile }):
		return fault.Errorf(fault.Busy, "the profile %s is open in another session", kind.Profile).
			WithHint("If that is yours, use it, or end it with browser_close.")
	case len(p.Of(client)) >= maxPerClient || len(all) >= maxSessions:
		return fault.Errorf(fault.Busy,
			"there are too many browser sessions: a client may have %d, and all together %d",
			maxPerClient, maxSessions).
			WithHint("End one with browser_close. One that is idle ends after %s.", maxIdleTime)
	}
	return nil
}

func (p *Pool) launch(ctx context.Context, kind Kind, proxy string) (_ *process, err error) {
	program, err := devtools.Find(p.options.Program())
	if err != nil {
		return nil, err
	}
	b := &process{dataDir: filepath.Join(p.options.Dir, "profiles", kind.Profile)}
	defer func() {
		if err != nil {
			b.cleanUp()
		}
	}()
	if kind.Profile == "" {
		b.dataDir = filepath.Join(p.scratch(), store.NewID("run"))
		if b.deadEnd, err = netguard.DeadEnd(); err != nil {
			return nil, err
		}
		proxy = b.deadEnd.Addr().String()
	}
	if err := os.MkdirAll(b.dataDir, 0o700); err != nil {
		return nil, err
	}
	if kind.Profile == "" {
		if err := devtools.BlockOtherApps(b.dataDir); err != nil {
			return nil, err
		}
	}
	options := devtools.Options{Program: program, DataDir: b.dataDir, Headless: kind.Headless, Proxy: proxy}
	b.Browser, err = devtools.Launch(ctx, options, func(event devtools.Event) { p.dispatchEvent(b, event) })
	if err != nil {
		return nil, err
	}
	devtools.Send(b.Wire, target.SetAutoAttach, attachToAll)
	return b, nil
}

// attachToAll holds each new tab and frame until it is being watched.
var attachToAll = target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)}

// dispatchEvent gives an event to the session that it concerns.
func (p *Pool) dispatchEvent(b *process, event devtools.Event) {
	for _, s := range p.all() {
		if s.process == b {
			s.handleEvent(event)
		}
	}
	devtools.On(event, target.AttachedToTarget, func(e target.EventAttachedToTarget) {
		devtools.Send(event.From.To(string(e.SessionID)), runtime.RunIfWaitingForDebugger, cdp.Empty{})
	})
}

func (b *process) cleanUp() {
	if b.deadEnd != nil {
		_ = b.deadEnd.Close()
		_ = os.RemoveAll(b.dataDir) // else Sweep does
	}
}

// End closes a session, and its browser if no other uses that.
func (p *Pool) End(s *Session) {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.close(s)
}

func (p *Pool) close(s *Session) {
	if s.released {
		return
	}
	p.mu.Lock()
	p.sessions = slices.DeleteFunc(p.sessions, func(other *Session) bool { return other == s })
	p.mu.Unlock()
	if slices.ContainsFunc(p.all(), func(other *Session) bool { return other.process == s.process }) {
		devtools.Send(s.process.Wire, target.DisposeBrowserContext,
			target.DisposeBrowserContextParams{BrowserContextID: s.context})
	} else {
		s.process.Close()
		s.process.cleanUp()
	}
	s.release()
}

// Close ends all sessions, for good.
func (p *Pool) Close() error {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.closed = true
	for _, s := range p.all() {
		p.close(s)
	}
	return nil
}
