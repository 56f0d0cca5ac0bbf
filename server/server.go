// Package server is Deskhand without a face: its state, its MCP port and the
// operator's API. It knows nothing of Fyne.
package server

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"deskhand/desktop"
	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/serve/endpoint"
	"deskhand/server/internal/serve/oauth"
	"deskhand/server/internal/serve/tunnel"
	"deskhand/server/internal/setup/connect"
	"deskhand/server/internal/upstream"
	"deskhand/server/internal/upstream/plugin"
	"deskhand/server/internal/work/automation"
	"deskhand/server/internal/work/loop"
	"deskhand/server/internal/work/workflow"
)

// Flags are the settings that a command line lays over the config file.
type Flags = config.Overrides

// Options configure New.
type Options struct {
	Flags
	Version string
	// GUI says that a tray app shows the pop-ups.
	GUI bool
	// NoGUIReason, if set, is why the tray app runs without its windows.
	NoGUIReason string
	// LogEcho gets a copy of the log. Nil is none.
	LogEcho io.Writer
	// OwnsProcess turns on crash reports and the watchdog, which are for the
	// one server of a program.
	OwnsProcess bool
	// Private serves only Client, and no control socket: for a command that
	// needs the state for a moment while no Deskhand is running.
	Private bool
	// Restore first goes back to the last good copy of the database.
	Restore bool
}

// Server is one Deskhand. Its control socket answers once Start has been tried.
type Server struct {
	*services
	options   Options
	startedAt time.Time
	gate      *gate.Gate
	endpoint  *endpoint.Endpoint
	rulesOf   func(client string) (*policy.Rules, error)
	workflows *workflow.Service
	rules     *automation.Service
	commands  *commands
	desktop   *desktop.Desktop
	loops     *loop.Service
	apps      *connect.Service
	upstreams *upstream.Hub
	pairing   *oauth.Server
	tunnel    *tunnel.Service
	plugins   *plugin.Store
	operator  *api.Mux
	memory    *api.MemoryListener
	quit      chan struct{}
	quitOnce  sync.Once
	// launched is closed when Start has first been tried.
	launched   chan struct{}
	launchOnce sync.Once
	// closers undo New, last first.
	closers []func() error
	// onStart runs once the MCP port is open, and onStop before it closes.
	onStart, onStop []func()
	// onRevoke ends what belongs to a client whose token has gone.
	onRevoke []func(ctx context.Context, client string) error

	// switching is held across Start and Stop.
	switching sync.Mutex
	port      *endpoint.Port
	panel     *http.Server

	// The watchdog's.
	watched         atomic.Pointer[endpoint.Port]
	missedHeartbeat atomic.Bool
	lastReport      atomic.Pointer[report]
	relaunch        chan struct{}
	relaunchOnce    sync.Once

	mu    sync.Mutex
	ports ports
	// stopping is cancelled by Stop, for calls that do not come through the port.
	stopping context.Context
	stop     context.CancelFunc
}

// New opens the state in home, settles what a crash cut short, and serves the
// operator's API. Its errors carry the code of their cause.
func New(ctx context.Context, home string, options Options) (_ *Server, err error) {
	s := &Server{options: options, startedAt: time.Now(), quit: make(chan struct{}), launched: make(chan struct{}), relaunch: make(chan struct{}), services: new(services)}
	defer func() {
		if err != nil {
			_ = s.release() // the first error is the cause
			err = s.offerRestore(err)
		}
	}()
	if err := s.openState(ctx, home); err != nil {
		return nil, err
	}
	if options.OwnsProcess {
		if err := s.guardProcess(); err != nil {
			return nil, err
		}
	}
	if err := s.openTools(ctx); err != nil {
		return nil, err
	}
	if err := s.recovery.Recover(ctx); err != nil {
		return nil, err
	}
	s.openApps()
	s.openPlugins()
	s.openTunnel()
	s.pairing = oauth.New(endpoint.Path, s.tokens, s.approvals, s.log)
	if err := s.openOperator(); err != nil {
		return nil, err
	}
	if !options.Private {
		s.log.Info("opened the state", "version", options.Version, "pid", os.Getpid(), "home", s.home)
		s.commands.jobs.Resume()
		s.keepHouse()
	}
	if options.NoGUIReason != "" {
		s.log.Warn("running without a GUI; answer requests with `deskhand approvals`", "why", options.NoGUIReason)
	}
	return s, nil
}

// Client returns a client of the operator's API that needs no socket.
func (s *Server) Client() *control.Client {
	return control.NewClient(func(ctx context.Context) (net.Conn, error) { return s.memory.Dial(ctx) })
}

// Quitting is closed when an operator has asked the program to end.
func (s *Server) Quitting() <-chan struct{} { return s.quit }

// Close stops the server and lets go of its state.
func (s *Server) Close() error {
	s.Stop()
	if !s.options.Private {
		s.log.Info("Deskhand has quit")
	}
	return s.release()
}

func (s *Server) onClose(closer func() error) { s.closers = append(s.closers, closer) }

func (s *Server) release() error {
	var err error
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}
