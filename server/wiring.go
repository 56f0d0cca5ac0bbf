package server

import (
	"context"
	"fmt"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/host/code/codebase"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/run/sandbox"
	"deskhand/server/internal/serve/endpoint"
	"deskhand/server/internal/serve/health"
	"deskhand/server/internal/serve/oauth"
	"deskhand/server/internal/serve/operator"
	"deskhand/server/internal/serve/panel"
	"deskhand/server/internal/serve/ports"
	"deskhand/server/internal/serve/tunnel"
	"deskhand/server/internal/serve/watchdog"
	"deskhand/server/internal/setup/connect"
	"deskhand/server/internal/state/checkpoint"
	"deskhand/server/internal/state/folder"
	"deskhand/server/internal/state/logs"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/work/notice"
	"deskhand/server/internal/work/rewind"
)

func (s *Server) openWatchdog(context.Context) error {
	s.watchdog = &watchdog.Watchdog{
		Dir:      folder.LogDir(s.shared.Home),
		Log:      s.shared.Log,
		OnHang:   s.shared.Events.Announcer(control.EventStatus),
		Relaunch: s.Relaunch,
	}
	if !s.options.OwnsProcess {
		return nil
	}
	release, err := s.watchdog.Guard()
	if err != nil {
		return err
	}
	s.onClose(release)
	return nil
}

// openNotices comes before the jobs, some of which may have ended while Deskhand was away.
func (s *Server) openNotices(ctx context.Context) (err error) {
	shared := &s.shared
	shared.Notices, err = notice.Open(ctx, notice.Services{
		DB: shared.DB, Journal: shared.Journal, UndoStore: shared.UndoStore, Log: shared.Log,
		Rules:    shared.Clients.Rules,
		OnChange: shared.Events.Announcer(control.EventNotices, control.EventStatus),
	})
	s.onCloseDo(shared.Notices.Close)
	return err
}

// openRunner opens the jobs, as which every domain's commands run.
func (s *Server) openRunner(ctx context.Context) error {
	shared := &s.shared
	checkpoints := checkpoint.New(shared.Home, shared.UndoStore, shared.Journal)
	s.ports = ports.New(shared.Config)
	sandboxes := &sandbox.Service{
		Dir: s.inHome("sandboxes"), Clients: shared.Clients, Checkpoints: checkpoints, Log: shared.Log,
		OwnPorts:  s.ports.All,
		IsServing: func() bool { return s.ports.State().Open },
		OnTested:  shared.Events.Announcer(control.EventStatus),
	}
	sandboxes.Open(ctx)
	s.onCloseDo(sandboxes.Close)
	jobs, err := job.Open(ctx, shared.DB, s.inHome("jobs"), job.Options{
		Log: shared.Log, Changed: shared.Events.Announcer(control.EventJobs), Checkpoints: checkpoints,
		Exited:    shared.Notices.Inspect,
		Sandboxes: sandboxes,
	})
	if err != nil {
		return err
	}
	s.onCloseDo(jobs.Close)
	shared.UndoStore.Pin(func() []string { return checkpoints.Needed(jobs.CheckpointsInUse()) })
	shared.Runner = &command.Runner{
		Jobs:         jobs,
		Checkpoints:  checkpoints,
		Sandboxes:    sandboxes,
		Tasks:        shared.Tasks,
		Journal:      shared.Journal,
		UndoStore:    shared.UndoStore,
		Interpreters: map[string]command.Interpreter{},
	}
	return nil
}

// openGate makes the gate, and all else that the domains need before they open.
func (s *Server) openGate(context.Context) error {
	shared := &s.shared
	shared.Catalog = catalog.New()
	onUncertain := shared.Events.Announcer(control.EventRecovery, control.EventStatus)
	shared.Recovery = &recovery.Service{
		Journal:       shared.Journal,
		UndoStore:     shared.UndoStore,
		Log:           shared.Log,
		RunAfterCrash: shared.Catalog.AfterCrash,
		OnChange:      []func(){onUncertain},
	}
	s.gate = gate.New(gate.Services{
		Catalog:      shared.Catalog,
		Approvals:    shared.Approvals,
		Journal:      shared.Journal,
		UndoStore:    shared.UndoStore,
		Tasks:        shared.Tasks,
		Results:      shared.Results,
		Activity:     s.activity,
		Log:          shared.Log,
		OnUncertain:  onUncertain,
		OnRelink:     shared.Clients.Places.Links.Recheck,
		OnAutoRun:    shared.Runner.Sandboxes.Approve,
		ApprovalWait: func() time.Duration { return shared.Config.Current().ApprovalWait },
		Rules:        shared.Clients.Rules,
	})
	shared.Rewinds = &rewind.Service{
		Gate:     s.gate,
		Journal:  shared.Journal,
		Images:   shared.UndoStore,
		Tasks:    shared.Tasks,
		Recovery: shared.Recovery,
		Jobs:     shared.Runner.Jobs,
	}
	shared.Gate = s.gate
	shared.Runner.Sandboxes.Gate = s.gate
	shared.Ports = s.ports
	shared.CodeIndex = codebase.NewIndex()
	shared.Status = func(ctx context.Context) control.Status { return s.operator.Monitor.Status(ctx) }
	shared.AppServers = func(app string, env []string) ([]config.FoundServer, error) {
		return connect.Servers(app, connect.MachineWith(env))
	}
	return nil
}

// settleCrash needs the domains, whose tools know what became of their calls.
func (s *Server) settleCrash(ctx context.Context) error { return s.shared.Recovery.Recover(ctx) }

// openEndpoint prepares the ways in for clients: MCP, pairing and the tunnel.
func (s *Server) openEndpoint(context.Context) error {
	shared := &s.shared
	tokens := shared.Clients.Tokens
	s.endpoint = endpoint.New(endpoint.Services{
		Version: shared.Version, Gate: s.gate, Catalog: shared.Catalog, Log: shared.Log,
		Authenticate: tokens.Authenticate, Identify: shared.Clients.Identify, Pulse: s.pulse,
	})
	s.onClose(s.endpoint.Close)
	s.pairing = oauth.New(endpoint.Path, tokens, shared.Approvals, shared.Log)

	tunnelLog := logs.Open(folder.TunnelLogDir(shared.Home), nil, nil, func() {})
	s.onClose(tunnelLog.Close)
	s.tunnel = tunnel.New(tunnel.Options{
		Dir:      s.inHome("tunnel"),
		Settings: shared.Config.Current,
		Env:      proc.UserEnv,
		Keyring:  shared.Keyring,
		Tokens:   tokens,
		Log:      shared.Log,
		Record:   func(line string) { _, _ = fmt.Fprintln(tunnelLog, s.mask(line)) },
		OnChange: shared.Events.Announcer(control.EventStatus),
	})
	s.onClose(s.tunnel.Close)
	shared.Config.OnChange(func() { s.tunnel.Sync(false) })
	return nil
}

// pulse passes through the locks that every call needs, so that a heartbeat hangs if a call would.
func (s *Server) pulse(ctx context.Context) {
	s.shared.Config.Current()
	s.shared.Clients.Tokens.List()
	s.shared.Approvals.Open()
	s.activity.Flush(ctx)
}

func (s *Server) openOperator(ctx context.Context) error {
	shared := &s.shared
	panelKeys, err := panel.OpenKeys(ctx, shared.DB)
	if err != nil {
		return err
	}
	s.operator, err = operator.Open(operator.Services{
		Services:  shared,
		Lifecycle: s,
		Launched:  s.launched.fired,
		Monitor:   s.newMonitor(),
		Gate:      s.gate,
		Ports:     s.ports,
		Activity:  s.activity,
		Backup:    s.backup,
		Tunnel:    s.tunnel,
		PanelKeys: panelKeys,
		Domains:   &s.domains,
		Apps: &connect.Service{
			Tokens:    shared.Clients.Tokens,
			Revoke:    shared.Clients.Revoke,
			URL:       s.ports.ClientURL,
			Program:   connect.BridgeProgram(),
			BridgeEnv: connect.BridgeEnv(shared.Home),
			Backups:   s.inHome("backups"),
		},
	})
	if err != nil {
		return err
	}
	s.onClose(s.operator.Close)
	return nil
}

func (s *Server) newMonitor() *health.Monitor {
	shared := &s.shared
	return &health.Monitor{
		Program: health.Program{
			Version:     shared.Version,
			Home:        shared.Home,
			StartedAt:   s.startedAt,
			GUI:         s.options.GUI,
			NoGUIReason: s.options.NoGUIReason,
			Private:     shared.Private,
		},
		Config:    shared.Config,
		DB:        shared.DB,
		Backup:    s.backup,
		UndoStore: shared.UndoStore,
		Recovery:  shared.Recovery,
		Clients:   shared.Clients,
		Gate:      s.gate,
		Ports:     s.ports,
		Watchdog:  s.watchdog,
		Tunnel:    s.tunnel,
		Sandboxes: shared.Runner.Sandboxes,
		Domains:   &s.domains,
	}
}
