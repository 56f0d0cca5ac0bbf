package server

import (
	"context"
	"net/http"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/serve/panel"
)

// openPanel opens the panel port, which stays open while the MCP port is stopped.
func (s *Server) openPanel(ctx context.Context, address string) error {
	listener, err := listen(ctx, &s.ports.panel, address, "--panel-listen")
	if err != nil {
		return err
	}
	s.panel = s.serveHTTP(listener, panel.Services{
		Keys: s.panelKeys, API: s.operator, Hook: s.rules.ServeHook, Owns: s.commands.owns, Log: s.log,
		Health: func(ctx context.Context) control.Health { return s.status(ctx).Health },
	}.Handler())
	return nil
}

func (s *Server) panelRoutes(mux *api.Mux) {
	api.Handle(mux, "POST /panel/links", func(*http.Request) (link control.PanelLink, _ error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.panel == nil {
			return link, fault.Errorf(fault.Unavailable, "the panel port is not open").WithHint("`deskhand status` says why.")
		}
		// A browser sends no fragment to anyone.
		secret, expires := s.panelKeys.NewLink()
		return control.PanelLink{URL: s.ports.panelURL() + "/#" + secret, ExpiresAt: expires}, nil
	})
	api.Handle(mux, "POST /panel/key", func(r *http.Request) (made control.PanelKey, err error) {
		s.log.Info("the control key was replaced")
		made.Key, err = s.panelKeys.NewKey(r.Context())
		return made, err
	})
	api.Handle(mux, "DELETE /panel/key", func(r *http.Request) (api.Done, error) {
		s.log.Info("the control key was revoked")
		return api.Done{}, s.panelKeys.RevokeKey(r.Context())
	})
}
