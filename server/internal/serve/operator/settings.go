package operator

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/setup/autostart"
)

func (o *Operator) settingsRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /settings",
		Summary: "The settings in force",
	}, func(*http.Request) (control.Settings, error) { return o.settings(), nil })

	api.HandleBody(mux, api.Route{
		Pattern: "PATCH /settings",
		Summary: "Change settings",
	}, func(r *http.Request, change control.SettingsChange) (control.Settings, error) {
		err := o.Config.Change(r.Context(), change)
		if err == nil && change.StartAtLogin != nil {
			err = autostart.Set(*change.StartAtLogin, o.Home)
			o.Events.Publish(control.EventStatus)
		}
		return o.settings(), err
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /workspaces",
		Summary: "The folders that are open to agents",
	}, func(*http.Request) ([]control.Workspace, error) { return o.Config.Current().Workspaces, nil })

	api.HandleBody(mux, api.Route{
		Pattern: "POST /workspaces",
		Summary: "Open a folder",
	}, func(r *http.Request, workspace control.Workspace) (control.Workspace, error) {
		return o.Config.AddWorkspace(r.Context(), workspace)
	})

	api.Handle(mux, api.Route{
		Pattern: "DELETE /workspaces",
		Summary: "Close a folder",
		Query:   []api.Parameter{{Name: "path", Type: "string"}},
	}, func(r *http.Request) (api.Done, error) {
		return api.Done{}, o.Config.RemoveWorkspace(r.Context(), r.URL.Query().Get("path"))
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /deny-rules",
		Summary: "The paths that no tool may touch",
	}, func(*http.Request) ([]control.DenyRule, error) {
		rules := []control.DenyRule{}
		for _, rule := range o.Config.Current().Denied {
			rules = append(rules, control.DenyRule{Pattern: rule.Pattern})
		}
		return rules, nil
	})

	api.HandleBody(mux, api.Route{
		Pattern: "POST /deny-rules",
		Summary: "Add a deny rule",
	}, func(r *http.Request, rule control.DenyRule) (api.Done, error) {
		return api.Done{}, o.Config.AddDenyRule(r.Context(), rule.Pattern)
	})

	api.Handle(mux, api.Route{
		Pattern: "DELETE /deny-rules",
		Summary: "Remove a deny rule",
		Query:   []api.Parameter{{Name: "pattern", Type: "string"}},
	}, func(r *http.Request) (api.Done, error) {
		return api.Done{}, o.Config.RemoveDenyRule(r.Context(), r.URL.Query().Get("pattern"))
	})
}

func (o *Operator) settings() control.Settings {
	current := o.Config.Current()
	listening := o.Ports.State()
	return control.Settings{
		Listen:                 current.Listen,
		PanelListen:            current.PanelListen,
		Profile:                current.Profile,
		ApprovalWait:           current.ApprovalWait.String(),
		StopHotkey:             current.StopHotkey.String(),
		RequireMCPAuth:         current.RequireMCPAuth,
		StartAtLogin:           autostart.Enabled(),
		SelfHealing:            current.SelfHealing,
		SelfHealingDestructive: current.SelfHealingDestructive,
		Profiles:               catalog.Profiles(),
		ConfigPath:             o.Config.Path(),
		NeedsRestart:           listening.Open && listening.MCP.Configured != current.Listen,
		NeedsQuit:              listening.PanelOpen && listening.Panel.Configured != current.PanelListen,
	}
}
