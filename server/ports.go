package server

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"slices"
	"syscall"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/serve/endpoint"
)

// ports is what the server listens on, or why it does not.
type ports struct {
	wanted bool // the user's last word was Start
	open   bool
	// mcp and panel are kept while stopped, so that a port that was picked
	// freely is the same one after a restart.
	mcp, panel bound
	failure    error
}

type bound struct{ configured, actual string }

// Start opens the MCP port. A failure also shows in health.
func (s *Server) Start(ctx context.Context) error {
	s.switching.Lock()
	defer s.switching.Unlock()
	if s.port != nil {
		return nil
	}
	defer s.launchOnce.Do(func() { close(s.launched) })
	defer s.publish(control.EventStatus)
	if err := s.openPorts(ctx); err != nil {
		return err
	}
	for _, start := range s.onStart {
		start()
	}
	return nil
}

func (s *Server) openPorts(ctx context.Context) error {
	settings := s.config.Current()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ports.wanted = true
	// The panel opens even if the MCP port cannot, since it shows why.
	listener, err := listen(ctx, &s.ports.mcp, settings.Listen, "--listen")
	if s.panel == nil {
		if panelErr := s.openPanel(ctx, settings.PanelListen); panelErr != nil && err == nil {
			_ = listener.Close() // the other error is the cause
			err = panelErr
		}
	}
	if s.ports.failure = err; err != nil {
		s.log.Error("the server could not start", "error", err)
		return err
	}
	s.stopping, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.port = s.endpoint.Serve(listener, endpoint.Guests{Pairing: s.pairing, Admitted: func() bool { return !s.config.Current().RequireMCPAuth }})
	s.ports.open = true
	s.watched.Store(s.port)
	s.log.Info("serving MCP", "url", s.ports.mcpURL(), "mode", settings.Mode, "workspaces", len(settings.Workspaces))
	return nil
}

// StartFailure says why the port is not open, if the last Start failed.
func (s *Server) StartFailure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ports.failure
}

// Stop denies what waits, cancels running calls and closes the MCP port.
func (s *Server) Stop() { s.closePort(false) }

// restart stays "running" in admin_state throughout, so that bridges wait.
func (s *Server) restart(ctx context.Context) error {
	s.closePort(true)
	return s.Start(ctx)
}

func (s *Server) closePort(willStart bool) {
	s.switching.Lock()
	defer s.switching.Unlock()
	defer s.publish(control.EventStatus)
	s.mu.Lock()
	s.ports.wanted, s.ports.open, s.ports.failure = willStart, false, nil
	s.mu.Unlock()
	if s.port == nil {
		return
	}
	s.watched.Store(nil)
	s.lastReport.Store(nil)
	s.missedHeartbeat.Store(false)
	for _, stop := range slices.Backward(s.onStop) {
		stop()
	}
	const why = "the user stopped Deskhand"
	s.approvals.DenyAll("", why)
	s.stop()
	s.port.Close()
	s.port = nil
	s.approvals.DenyAll("", why) // those asked while it was closing
	for patience := time.Now().Add(stopPatience); s.gate.Running() > 0 && time.Now().Before(patience); {
		time.Sleep(5 * time.Millisecond)
	}
	s.log.Info("stopped")
}

// stopPatience is how long Stop waits for calls whose clients have gone.
const stopPatience = 5 * time.Second

func (p ports) mcpURL() string   { return urlOf(p.mcp, endpoint.Path) }
func (p ports) panelURL() string { return urlOf(p.panel, "") }

func urlOf(address bound, path string) string {
	if address.actual == "" {
		return ""
	}
	return "http://" + address.actual + path
}

func listen(ctx context.Context, last *bound, address, flag string) (net.Listener, error) {
	var config net.ListenConfig
	if last.configured == address && last.actual != address {
		if listener, err := config.Listen(ctx, "tcp", last.actual); err == nil {
			return listener, nil
		}
	}
	listener, err := config.Listen(ctx, "tcp", address)
	const (
		windowsAccessDenied = syscall.Errno(10013) // also a port that Hyper-V has reserved
		windowsAddressInUse = syscall.Errno(10048)
	)
	switch {
	case err == nil:
		*last = bound{configured: address, actual: listener.Addr().String()}
		return listener, nil
	case errors.Is(err, syscall.EADDRINUSE), errors.Is(err, windowsAddressInUse), errors.Is(err, windowsAccessDenied):
		return nil, fault.Errorf(fault.PortInUse, "the port %s is already in use", address).
			WithHint("Close the program that holds it and press Start, or choose another port with %s or in config.json.", flag)
	case errors.Is(err, fs.ErrPermission):
		return nil, fault.Errorf(fault.Denied, "this user may not listen on %s", address).WithHint("Choose a port above 1023 with %s.", flag)
	}
	return nil, fault.Errorf(fault.Unavailable, "cannot listen on %s: %v", address, err)
}
