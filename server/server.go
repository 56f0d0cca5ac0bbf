// Package server is Deskhand without a face: it opens the state and the
// domains, and serves the MCP port and the operator's API. It knows nothing of Fyne.
package server

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/serve/endpoint"
	"deskhand/server/internal/serve/oauth"
	"deskhand/server/internal/serve/operator"
	"deskhand/server/internal/serve/ports"
	"deskhand/server/internal/serve/tunnel"
	"deskhand/server/internal/serve/watchdog"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/backup"
	"deskhand/server/internal/tools/domain"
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
	options   Options
	startedAt time.Time
	// shared are the parts that domains build on. Those below are the server's own.
	shared   domain.Services
	domains  domain.Set
	backup   backup.Keeper
	activity *activity.Record
	gate     *gate.Gate
	ports    *ports.Ports
	endpoint *endpoint.Endpoint
	pairing  *oauth.Server
	tunnel   *tunnel.Service
	watchdog *watchdog.Watchdog
	operator *operator.Operator

	quit, relaunch, launched *signal
	// closers undo New, last first.
	closers []func() error

	// switching is held across Start and Stop.
	switching sync.Mutex
	port      *endpoint.Port
}

// New opens the state in home, settles what a crash cut short, and serves the
// operator's API. Its errors carry the code of their cause.
func New(ctx context.Context, home string, options Options) (*Server, error) {
	s := &Server{
		options:   options,
		startedAt: time.Now(),
		shared: domain.Services{
			Version: options.Version,
			Home:    home,
			Private: options.Private,
			Events:  new(api.Events),
		},
		quit: newSignal(), relaunch: newSignal(), launched: newSignal(),
	}
	for _, open := range []func(context.Context) error{
		s.openFolder, s.openDatabase, s.openStores, s.openClients, s.openWatchdog, s.openNotices, s.openRunner,
		s.openGate, s.openDomains,
		s.settleCrash, s.openEndpoint, s.openOperator,
	} {
		if err := open(ctx); err != nil {
			_ = s.release() // the first error is the cause
			return nil, s.offerRestore(err)
		}
	}
	log := s.shared.Log
	if !options.Private {
		log.Info("opened the state", "version", options.Version, "pid", os.Getpid(), "home", s.shared.Home)
		s.shared.Runner.Jobs.Resume()
		s.keepHouse()
	}
	if options.NoGUIReason != "" {
		log.Warn("running without a GUI; answer requests with `deskhand approvals`", "why", options.NoGUIReason)
	}
	return s, nil
}

// Client returns a client of the operator's API that needs no socket.
func (s *Server) Client() *control.Client { return s.operator.Client() }

// Quit closes Quitting.
func (s *Server) Quit() { s.quit.fire() }

// Quitting is closed when an operator has asked the program to end.
func (s *Server) Quitting() <-chan struct{} { return s.quit.fired }

// Relaunch closes Relaunching.
func (s *Server) Relaunch() { s.relaunch.fire() }

// Relaunching is closed when the program should start itself anew without
// Close: for a restore, or since the endpoint has stopped answering.
func (s *Server) Relaunching() <-chan struct{} { return s.relaunch.fired }

// Close stops the server and lets go of its state.
func (s *Server) Close() error {
	s.Stop()
	if !s.options.Private {
		s.shared.Log.Info("Deskhand has quit")
	}
	return s.release()
}

func (s *Server) onClose(closer func() error) { s.closers = append(s.closers, closer) }

// onCloseDo is onClose for what cannot fail.
func (s *Server) onCloseDo(closer func()) {
	s.onClose(func() error {
		closer()
		return nil
	})
}

func (s *Server) release() error {
	var err error
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	s.closers = nil
	return err
}

// signal is a channel that is closed once, however often it is fired.
type signal struct {
	fired chan struct{}
	fire  func()
}

func newSignal() *signal {
	fired := make(chan struct{})
	return &signal{fired, sync.OnceFunc(func() { close(fired) })}
}
