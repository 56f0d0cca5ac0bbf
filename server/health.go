package server

import (
	"context"
	"fmt"
	"os"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/tool"
)

func (s *Server) status(ctx context.Context) control.Status {
	settings := s.config.Current()
	s.mu.Lock()
	ports := s.ports
	s.mu.Unlock()
	status := control.Status{
		State: stateOf(ports.open), PID: os.Getpid(), Version: s.options.Version, MCPURL: ports.mcpURL(), PanelURL: ports.panelURL(),
		Mode: settings.Mode, Profile: settings.Profile, Workspaces: settings.Workspaces,
		WaitingApprovals: len(s.approvals.Open()), RunningCalls: s.gate.Running(),
		Input: s.inputStatus(), GUI: s.options.GUI && s.options.NoGUIReason == "", Home: s.home, StartedAt: s.startedAt,
		Icon: s.options.GUI && s.options.NoGUIReason != "", Fresh: len(settings.Workspaces) == 0 && len(s.tokens.List()) == 0,
	}
	status.Health = s.health(ctx, ports, settings)
	status.Health.AdminState = stateOf(ports.wanted)
	return status
}

func stateOf(running bool) control.State {
	if running {
		return control.StateRunning
	}
	return control.StateStopped
}

// health reports the worst problem. They are listed from the worst.
func (s *Server) health(ctx context.Context, ports ports, settings *config.Config) control.Health {
	if ports.failure != nil {
		remedy := control.RemedyStart
		if fault.CodeOf(ports.failure) == fault.PortInUse {
			remedy = control.RemedyChangePort
		}
		return problem(control.Unhealthy, "The server could not start", ports.failure, remedy)
	}
	if s.missedHeartbeat.Load() {
		return control.Health{Level: control.Unhealthy, Summary: "The server has stopped answering", Action: "Deskhand will restart itself shortly."}
	}
	uncertain, err := s.recovery.Uncertain(ctx, "")
	if health, troubled := s.databaseHealth(); troubled {
		return health
	}
	if err != nil && ctx.Err() == nil {
		return problem(control.Unhealthy, "The database cannot be read", err, control.RemedyReadLogs)
	}
	if len(uncertain) > 0 {
		return control.Health{
			Level: control.Degraded, Summary: "An interrupted operation needs your word",
			Detail: fmt.Sprintf("It is not known whether this took effect: %s (%d in all).", uncertain[0].Summary, len(uncertain)),
			Action: "Settle it in the tray's prompt, or with `deskhand recover`.", Remedy: control.RemedyRecover,
		}
	}
	if err := s.config.Problem(); err != nil {
		return problem(control.Degraded, "The config has an error; the last good one is in force", err, control.RemedyEditConfig)
	}
	if kept := s.db.DamagedLog(); kept != "" && time.Since(s.startedAt) < reportIsRecent {
		return control.Health{
			Level: control.Degraded, Summary: "The latest records were lost",
			Detail: "The database's log was damaged, and is kept as " + kept + ". None of your files has been touched.",
			Action: "Check that no token or grant that you revoked is back. The last changes may have no undo.", Remedy: control.RemedyStateFolder,
		}
	}
	if report := s.lastReport.Load(); report != nil && time.Since(report.time) < reportIsRecent {
		return report.health()
	}
	for _, workspace := range settings.Workspaces {
		if err := config.CheckFolder(workspace.Path); err != nil {
			return control.Health{
				Level: control.Degraded, Summary: "A workspace is missing", Detail: err.Error(),
				Action: "Connect its drive, or close it with `deskhand workspace remove`.", Remedy: control.RemedyWorkspaces,
			}
		}
	}
	if s.images.NearlyFull(ctx) {
		return control.Health{
			Level: control.Degraded, Summary: "The undo store is nearly full",
			Detail: "The last day's changes take over three quarters of it. They all stay undoable.",
			Action: "Nothing is needed: room comes back as they age. Until then, large deletes go to the trash and large edits ask.",
		}
	}
	if health := s.tunnel.Health(); health.Level != control.Healthy {
		return health
	}
	if health, troubled := s.upstreams.Trouble(); troubled && ports.open {
		return health
	}
	health := control.Health{Level: control.Healthy, Summary: "Running"}
	if !ports.open {
		health.Summary, health.Action, health.Remedy = "Stopped", "Press Start, or run `deskhand start`.", control.RemedyStart
	} else if s.options.NoGUIReason != "" {
		health.Summary, health.Detail = "Running without a GUI", s.options.NoGUIReason
		health.Action = "Answer requests in the web panel, or with `deskhand approvals`."
	}
	return health
}

func problem(level control.Level, summary string, err error, remedy control.Remedy) control.Health {
	failure := tool.Explain(err)
	return control.Health{Level: level, Summary: summary, Detail: failure.Message, Action: failure.Hint, Remedy: remedy}
}
