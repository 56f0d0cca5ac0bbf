package upstream

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/folder"
	"deskhand/server/internal/tools/domain"
	"deskhand/server/internal/upstream"
	"deskhand/server/internal/upstream/plugin"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name: tool.Upstream,
	Open: open,
}

func open(ctx context.Context, s *domain.Services) (domain.Parts, error) {
	hub, err := upstream.Open(ctx, upstream.Services{
		Version:      s.Version,
		Home:         s.Home,
		LogDir:       folder.LogDir(s.Home),
		Config:       s.Config,
		DB:           s.DB,
		Keyring:      s.Keyring,
		Catalog:      s.Catalog,
		Log:          s.Log,
		Runner:       s.Runner,
		RevokeGrants: s.Clients.Grants.RevokeCalls,
		IsOwnPort:    s.Ports.IsOwnOrConfigured,
		OnChange:     s.Events.Announcer(control.EventServers, control.EventStatus),
		OnLog:        s.Events.Announcer(control.EventLog),
	})
	if err != nil {
		return domain.Parts{}, err
	}
	plugins := plugin.Open(plugin.Options{
		Home:      s.Home,
		Hub:       hub,
		Log:       s.Log,
		IsOwnPort: s.Ports.IsOwnOrConfigured,
		Denied:    func() []policy.DenyRule { return s.Config.Current().Denied },
	})
	ts := toolset{s, hub, plugins}
	return domain.Parts{
		Tools:   ts.tools(),
		Routes:  ts.routes,
		Start:   hub.Start,
		Close:   hub.Close,
		Trouble: hub.Trouble,
	}, nil
}
