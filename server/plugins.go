package server

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/upstream/plugin"
)

func (s *Server) openPlugins() {
	s.plugins = plugin.Open(plugin.Options{
		Home: s.home, Hub: s.upstreams, Log: s.log, IsOwnPort: s.isOwnOrConfiguredPort,
		Denied: func() []policy.DenyRule { return s.config.Current().Denied },
	})
}

func (s *Server) pluginRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /plugins", func(*http.Request) ([]control.Plugin, error) { return s.plugins.List(), nil })
	api.HandleBody(mux, "POST /plugins", func(r *http.Request, request control.PluginInstall) (control.Plugin, error) {
		return s.plugins.Install(r.Context(), request)
	})
	api.HandleBody(mux, "PATCH /plugins/{name}", func(r *http.Request, change control.PluginChange) (control.Plugin, error) {
		return s.plugins.Change(r.PathValue("name"), change)
	})
	api.Handle(mux, "DELETE /plugins/{name}", func(r *http.Request) (api.Done, error) {
		if err := s.plugins.Check(r.PathValue("name")); err != nil {
			return api.Done{}, err
		}
		if _, err := s.upstreams.Entry(r.PathValue("name")); err == nil { // a server of the config has taken its name, and stays
			return api.Done{}, s.plugins.Remove(r.PathValue("name"))
		}
		return api.Done{}, s.upstreams.Remove(r.Context(), r.PathValue("name"))
	})
}
