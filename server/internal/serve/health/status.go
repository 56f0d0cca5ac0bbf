// Package health says how the server is doing, and what the user can do about it.
package health

import (
	"context"
	"os"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/run/sandbox"
	"deskhand/server/internal/serve/ports"
	"deskhand/server/internal/serve/tunnel"
	"deskhand/server/internal/serve/watchdog"
	"deskhand/server/internal/state/backup"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/undo"
	"deskhand/server/internal/tools/domain"
)

// Program is what stays the same while the server runs.
type Program struct {
	Version, Home string
	StartedAt     time.Time
	// GUI says that a tray app hosts the server. NoGUIReason, if set, is why it has no windows.
	GUI         bool
	NoGUIReason string
	// Private says that the server only lends its state to one command.
	Private bool
}

// Monitor holds the parts that have a say in the status. All are required.
type Monitor struct {
	Program
	Config    *config.Live
	DB        *store.DB
	Backup    backup.Keeper
	UndoStore *undo.Store
	Recovery  *recovery.Service
	Clients   *access.Manager
	Gate      *gate.Gate
	Ports     *ports.Ports
	Watchdog  *watchdog.Watchdog
	Tunnel    *tunnel.Service
	Sandboxes *sandbox.Service
	Domains   *domain.Set
}

// Status is the server at a glance.
func (m *Monitor) Status(ctx context.Context) control.Status {
	settings := m.Config.Current()
	listening := m.Ports.State()
	status := control.Status{
		State:            stateOf(listening.Open),
		PID:              os.Getpid(),
		Version:          m.Version,
		MCPURL:           listening.MCPURL(),
		PanelURL:         m.Ports.PanelURL(),
		Mode:             settings.Mode,
		Profile:          settings.Profile,
		Workspaces:       settings.Workspaces,
		WaitingApprovals: len(m.Clients.Approvals.Open()),
		RunningCalls:     m.Gate.Running(),
		GUI:              m.GUI && m.NoGUIReason == "",
		Home:             m.Home,
		StartedAt:        m.StartedAt,
		Icon:             m.GUI && m.NoGUIReason != "",
		Fresh:            len(settings.Workspaces) == 0 && len(m.Clients.Tokens.List()) == 0,
	}
	m.Domains.Describe(&status)
	status.Health = m.health(ctx, listening, settings)
	status.Health.AdminState = stateOf(listening.Wanted)
	return status
}

func stateOf(running bool) control.State {
	if running {
		return control.StateRunning
	}
	return control.StateStopped
}
