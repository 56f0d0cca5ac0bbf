package server

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/setup/autostart"
)

func (s *Server) settingsRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /settings", func(*http.Request) (control.Settings, error) { return s.settings(), nil })
	api.HandleBody(mux, "PATCH /settings", func(r *http.Request, change control.SettingsChange) (control.Settings, error) {
		err := s.config.Change(r.Context(), change)
		if err == nil && change.StartAtLogin != nil {
			err = autostart.Set(*change.StartAtLogin, s.home)
			s.publish(control.EventStatus)
		}
		return s.settings(), err
	})

	api.Handle(mux, "GET /deny-rules", func(*http.Request) ([]control.DenyRule, error) {
		rules := []control.DenyRule{}
		for _, rule := range s.config.Current().Denied {
			rules = append(rules, control.DenyRule{Pattern: rule.Pattern})
		}
		return rules, nil
	})
	api.HandleBody(mux, "POST /deny-rules", func(r *http.Request, rule control.DenyRule) (api.Done, error) {
		return api.Done{}, s.config.AddDenyRule(r.Context(), rule.Pattern)
	})
	api.Handle(mux, "DELETE /deny-rules", func(r *http.Request) (api.Done, error) {
		return api.Done{}, s.config.RemoveDenyRule(r.Context(), r.URL.Query().Get("pattern"))
	})
}

func (s *Server) settings() control.Settings {
	current := s.config.Current()
	s.mu.Lock()
	ports := s.ports
	s.mu.Unlock()
	return control.Settings{
		Listen: current.Listen, PanelListen: current.PanelListen, Profile: current.Profile, ApprovalWait: current.ApprovalWait.String(),
		StopHotkey: current.StopHotkey.String(), RequireMCPAuth: current.RequireMCPAuth, StartAtLogin: autostart.Enabled(),
		SelfHealing: current.SelfHealing, SelfHealingDestructive: current.SelfHealingDestructive,
		Profiles: catalog.Profiles(), ConfigPath: s.config.Path(),
		NeedsRestart: ports.open && ports.mcp.configured != current.Listen,
		NeedsQuit:    ports.panel.actual != "" && ports.panel.configured != current.PanelListen,
	}
}
