package server

import (
	"context"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/serve/endpoint"
)

// callsEndWithin is how long Stop waits for calls whose clients have gone.
const callsEndWithin = 5 * time.Second

// Start opens the MCP port. A failure also shows in health.
func (s *Server) Start(ctx context.Context) error {
	s.switching.Lock()
	defer s.switching.Unlock()
	if s.port != nil {
		return nil
	}
	defer s.launched.fire()
	defer s.shared.Events.Publish(control.EventStatus)

	mcpListener, panelListener, err := s.ports.Listen(ctx)
	if panelListener != nil {
		s.operator.ServePanel(panelListener)
	}
	if err != nil {
		s.shared.Log.Error("the server could not start", "error", err)
		return err
	}
	s.port = s.endpoint.Serve(mcpListener, endpoint.Guests{
		Pairing:  s.pairing,
		Admitted: func() bool { return !s.shared.Config.Current().RequireMCPAuth },
	})
	s.watchdog.Watch(s.port)
	settings := s.shared.Config.Current()
	url := s.ports.State().MCPURL()
	s.shared.Log.Info("serving MCP", "url", url, "mode", settings.Mode, "workspaces", len(settings.Workspaces))
	s.domains.Start()
	s.tunnel.Serve(url)
	return nil
}

// StartFailure says why the port is not open, if the last Start failed.
func (s *Server) StartFailure() error { return s.ports.State().Failure }

// Stop denies what waits, cancels running calls and closes the MCP port.
func (s *Server) Stop() { s.stop(false) }

// Restart stays "running" in admin_state throughout, so that bridges wait.
func (s *Server) Restart(ctx context.Context) error {
	s.stop(true)
	return s.Start(ctx)
}

func (s *Server) stop(willStart bool) {
	s.switching.Lock()
	defer s.switching.Unlock()
	defer s.shared.Events.Publish(control.EventStatus)
	s.ports.MarkClosed(willStart)
	if s.port == nil {
		return
	}
	s.watchdog.Unwatch()
	s.tunnel.Serve("")
	s.domains.Stop()

	const why = "the user stopped Deskhand"
	s.shared.Approvals.DenyAll("", why)
	s.ports.CancelCalls()
	s.port.Close()
	s.port = nil
	s.shared.Approvals.DenyAll("", why) // those asked while it was closing

	deadline := time.Now().Add(callsEndWithin)
	for s.gate.Running() > 0 && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
	s.shared.Log.Info("stopped")
}
