package server

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/setup/doctor"
)

func (s *Server) checkRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /checks", func(r *http.Request) ([]control.Check, error) {
		ctx, settings := r.Context(), s.config.Current()
		s.mu.Lock()
		ports, panelOpen := s.ports, s.panel != nil
		s.mu.Unlock()
		return append([]control.Check{
			s.checkHealth(ctx),
			checkPort(ctx, "port:mcp", ports.open, ports.mcp, settings.Listen, "--listen"),
			checkPort(ctx, "port:panel", panelOpen, ports.panel, settings.PanelListen, "--panel-listen"),
			doctor.State(ctx, s.home, s.db),
		}, doctor.Apps(s.apps.List(machineOf(r)), s.tokens.List())...), nil
	})
}

func (s *Server) checkHealth(ctx context.Context) control.Check {
	status := s.status(ctx)
	health := status.Health
	summary := strings.TrimSuffix(health.Summary+": "+health.Detail, ": ")
	switch {
	case health.Level == control.Unhealthy || s.config.Problem() != nil:
		return control.Check{Name: "server", Status: control.Failed, Summary: summary, Fix: cmp.Or(health.Action, "`deskhand logs` has more.")}
	case health.Level == control.Healthy && s.options.Private:
		return doctor.Warned("server", "Deskhand is not running", "Run `deskhand start`.")
	case health.Level != control.Healthy || status.State != control.StateRunning:
		return doctor.Warned("server", summary, health.Action)
	case len(status.Workspaces) == 0:
		return doctor.Warned("server", "no workspace is open, so every call about a file asks", "Run `deskhand workspace add DIR`.")
	}
	return doctor.Passed("server", "running, in the mode %s", status.Mode)
}

func checkPort(ctx context.Context, name string, open bool, last bound, address, flag string) control.Check {
	if open {
		return doctor.Passed(name, "Deskhand listens on %s", last.actual)
	}
	listener, err := listen(ctx, &last, address, flag)
	if err != nil {
		return doctor.Failed(name, err, "Choose another address with "+flag+".")
	}
	_ = listener.Close() // it was only a trial
	return doctor.Passed(name, "%s is free", address)
}
