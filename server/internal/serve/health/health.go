package health

import (
	"context"
	"fmt"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/serve/ports"
	"deskhand/server/internal/serve/watchdog"
	"deskhand/server/internal/state/store"
)

// health reports the worst problem. They are listed from the worst.
func (m *Monitor) health(ctx context.Context, listening ports.State, settings *config.Config) control.Health {
	if listening.Failure != nil {
		remedy := control.RemedyStart
		if fault.CodeOf(listening.Failure) == fault.PortInUse {
			remedy = control.RemedyChangePort
		}
		return problem(control.Unhealthy, "The server could not start", listening.Failure, remedy)
	}
	if m.Watchdog.Hanging() {
		return control.Health{
			Level:   control.Unhealthy,
			Summary: "The server has stopped answering",
			Action:  "Deskhand will restart itself shortly.",
		}
	}
	uncertain, err := m.Recovery.Uncertain(ctx, "")
	if health, troubled := m.databaseHealth(); troubled {
		return health
	}
	if err != nil && ctx.Err() == nil {
		return problem(control.Unhealthy, "The database cannot be read", err, control.RemedyReadLogs)
	}
	if len(uncertain) > 0 {
		return control.Health{
			Level:   control.Degraded,
			Summary: "An interrupted operation needs your word",
			Detail: fmt.Sprintf("It is not known whether this took effect: %s (%d in all).",
				uncertain[0].Summary, len(uncertain)),
			Action: "Settle it in the tray's prompt, or with `deskhand recover`.",
			Remedy: control.RemedyRecover,
		}
	}
	if err := m.Config.Problem(); err != nil {
		return problem(control.Degraded, "The config has an error; the last good one is in force", err,
			control.RemedyEditConfig)
	}
	if kept := m.DB.DamagedLog(); kept != "" && time.Since(m.StartedAt) < watchdog.ReportIsRecent {
		return control.Health{
			Level:   control.Degraded,
			Summary: "The latest records were lost",
			Detail: "The database's log was damaged, and is kept as " + kept +
				". None of your files has been touched.",
			Action: "Check that no token or grant that you revoked is back. The last changes may have no undo.",
			Remedy: control.RemedyStateFolder,
		}
	}
	if health, failed := m.Watchdog.RecentFailure(); failed {
		return health
	}
	for _, workspace := range settings.Workspaces {
		if err := config.CheckFolder(workspace.Path); err != nil {
			return control.Health{
				Level:   control.Degraded,
				Summary: "A workspace is missing",
				Detail:  err.Error(),
				Action:  "Connect its drive, or close it with `deskhand workspace remove`.",
				Remedy:  control.RemedyWorkspaces,
			}
		}
	}
	if m.UndoStore.NearlyFull(ctx) {
		return control.Health{
			Level:   control.Degraded,
			Summary: "The undo store is nearly full",
			Detail:  "The last day's changes take over three quarters of it. They all stay undoable.",
			Action: "Nothing is needed: room comes back as they age. Until then, large deletes go to the trash and " +
				"large edits ask.",
		}
	}
	if cause, fix := m.Sandboxes.Problem(); cause != "" {
		return control.Health{
			Level:   control.Degraded,
			Summary: "Commands ask, since the sandbox does not work",
			Detail:  control.Capital(cause) + ".",
			Action:  fix,
		}
	}
	if health := m.Tunnel.Health(); health.Level != control.Healthy {
		return health
	}
	if health, troubled := m.Domains.Trouble(); troubled && listening.Open {
		return health
	}
	health := control.Health{Level: control.Healthy, Summary: "Running"}
	if !listening.Open {
		health.Summary = "Stopped"
		health.Action = "Press Start, or run `deskhand start`."
		health.Remedy = control.RemedyStart
	} else if m.NoGUIReason != "" {
		health.Summary = "Running without a GUI"
		health.Detail = m.NoGUIReason
		health.Action = "Answer requests in the web panel, or with `deskhand approvals`."
	}
	return health
}

// databaseHealth reports a database that refuses writes, or that was missing at the start.
func (m *Monitor) databaseHealth() (health control.Health, troubled bool) {
	refusal := m.DB.Fault()
	since, wasMissing := m.Backup.MissingFor()
	switch {
	case refusal != nil:
		health = problem(control.Unhealthy, "Changes are refused, since they cannot be recorded", refusal,
			control.RemedyStateFolder)
	case wasMissing && since < watchdog.ReportIsRecent:
		health = control.Health{
			Level:   control.Degraded,
			Summary: "The database was missing",
			Detail:  "Deskhand has started without tokens, grants and undo history.",
			Action:  "If you did not mean that, `deskhand restore` goes back to the last good copy.",
		}
	default:
		return health, false
	}
	if refusal == nil || store.IsDamage(refusal) {
		health.Copy = m.Backup.Offer()
		if health.Copy != nil {
			health.Remedy = control.RemedyRestore
		}
	}
	return health, true
}

func problem(level control.Level, summary string, err error, remedy control.Remedy) control.Health {
	failure := tool.Explain(err)
	return control.Health{Level: level, Summary: summary, Detail: failure.Message, Action: failure.Hint, Remedy: remedy}
}
