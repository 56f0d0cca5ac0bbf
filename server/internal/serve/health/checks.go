package health

import (
	"cmp"
	"context"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/serve/ports"
	"deskhand/server/internal/setup/doctor"
)

// Checks examines the server, its ports and its state, for `deskhand doctor`.
func (m *Monitor) Checks(ctx context.Context) []control.Check {
	settings := m.Config.Current()
	listening := m.Ports.State()
	sandbox := m.checkSandbox(ctx) // first, since health tells its outcome too
	return []control.Check{
		m.checkHealth(ctx),
		checkPort(ctx, "port:mcp", listening.Open, listening.MCP, settings.Listen, ports.MCPFlag),
		checkPort(ctx, "port:panel", listening.PanelOpen, listening.Panel, settings.PanelListen, ports.PanelFlag),
		doctor.State(ctx, m.Home, m.DB),
		sandbox,
	}
}

func (m *Monitor) checkSandbox(ctx context.Context) control.Check {
	err := m.Sandboxes.Unavailable(ctx)
	if cause, fix := m.Sandboxes.Problem(); cause != "" {
		return doctor.Warned("sandbox", cause, fix)
	}
	if err != nil {
		return doctor.Passed("sandbox", "commands run without one, since %v", err)
	}
	return doctor.Passed("sandbox", "every wall holds")
}

func (m *Monitor) checkHealth(ctx context.Context) control.Check {
	status := m.Status(ctx)
	health := status.Health
	summary := strings.TrimSuffix(health.Summary+": "+health.Detail, ": ")
	switch {
	case health.Level == control.Unhealthy || m.Config.Problem() != nil:
		return control.Check{
			Name:    "server",
			Status:  control.Failed,
			Summary: summary,
			Fix:     cmp.Or(health.Action, "`deskhand logs` has more."),
		}
	case health.Level == control.Healthy && m.Private:
		return doctor.Warned("server", "Deskhand is not running", "Run `deskhand start`.")
	case health.Level != control.Healthy || status.State != control.StateRunning:
		return doctor.Warned("server", summary, health.Action)
	case len(status.Workspaces) == 0:
		return doctor.Warned("server", "no workspace is open, so every call about a file asks",
			"Run `deskhand workspace add DIR`.")
	}
	return doctor.Passed("server", "running, in the mode %s", status.Mode)
}

func checkPort(ctx context.Context, name string, open bool, last ports.Address, address, flag string) control.Check {
	if open {
		return doctor.Passed(name, "Deskhand listens on %s", last.Actual)
	}
	if err := ports.Try(ctx, last, address, flag); err != nil {
		return doctor.Failed(name, err, "Choose another address with "+flag+".")
	}
	return doctor.Passed(name, "%s is free", address)
}
