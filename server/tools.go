package server

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/sensitive"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/serve/endpoint"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/notes"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/tools/files"
	"deskhand/server/internal/tools/files/changes"
	"deskhand/server/internal/tools/git"
	"deskhand/server/internal/tools/memory"
	"deskhand/server/internal/tools/meta"
	recoverytools "deskhand/server/internal/tools/recovery"
)

// openTools fills the catalog and puts the gate and MCP before it.
func (s *Server) openTools(ctx context.Context) (err error) {
	if s.commands, err = openCommands(ctx, s.services); err != nil {
		return err
	}
	s.onClose(s.commands.close)
	onUncertain := s.announcing(control.EventRecovery, control.EventStatus)
	s.recovery = &recovery.Service{Journal: s.journal, UndoStore: s.images, Log: s.log, RunAfterCrash: s.afterCrash, OnChange: func() {
		onUncertain()
		s.workflows.Recheck()
	}}

	s.catalog = catalog.New()
	userHome, _ := fspath.ResolveTyped("~") // without one, nothing is too wide on its account
	links := sensitive.NewLinks(userHome)
	s.rulesOf = s.ruling(userHome, links)
	s.gate = gate.New(gate.Services{
		Catalog: s.catalog, Approvals: s.approvals, Journal: s.journal, UndoStore: s.images, Results: s.results,
		Activity: s.activity, Log: s.log, OnUncertain: onUncertain, OnRelink: links.Recheck,
		ApprovalWait: func() time.Duration { return s.config.Current().ApprovalWait },
		Rules:        s.rulesOf,
	})

	s.catalog.Add(meta.Tools(meta.Services{
		Catalog: s.catalog, Results: s.results, Resume: s.approvals.Resume,
		Status: s.status, Shell: s.commands.defaultShell, UndoBytes: s.images.Bytes,
	})...)
	s.openScripts()
	s.catalog.Add(files.Tools(s.commands.runner.Check, s.commands.runner.AfterCrash)...)
	s.catalog.Add(changes.Tools(s.journal, s.images)...)
	s.catalog.Add(s.commands.tools()...)
	s.catalog.Add(recoverytools.Tools(s.recovery)...)
	if err := s.openCoding(ctx); err != nil {
		return err
	}
	s.catalog.Add(git.Tools(s.commands.runner)...)
	s.catalog.Add(memory.Tools(notes.New(s.db))...)
	s.openBrowsing()
	s.openDesktop()
	if err := s.openUpstreams(ctx); err != nil {
		return err
	}
	if err := s.openWorkflows(ctx); err != nil {
		return err
	}
	s.openAgent()

	s.endpoint = endpoint.New(endpoint.Services{
		Version: s.options.Version, Gate: s.gate, Catalog: s.catalog, Log: s.log,
		Authenticate: s.tokens.Authenticate, Identify: s.identify, Pulse: s.pulse,
	})
	s.onClose(s.endpoint.Close)
	return nil
}

// ruling returns the function that gives what holds for a client now.
func (s *Server) ruling(userHome string, links *sensitive.Links) func(client string) (*policy.Rules, error) {
	own := ownPaths(s.home)
	return func(name string) (*policy.Rules, error) {
		settings := s.config.Current()
		client, err := s.tokens.Identify(name, settings)
		return &policy.Rules{
			Client: client, Grants: s.grants.Of(name), Own: own, Denied: settings.Denied, UserHome: userHome,
			Inspector: links.View(client.Workspaces),
		}, err
	}
}

// afterCrash says whether a step that a crash cut short took effect.
func (s *Server) afterCrash(step journal.Step) (opstate.State, string) {
	if t := s.catalog.Named(step.Tool); t != nil && t.AfterCrash != nil {
		return t.AfterCrash(step.Interrupted())
	}
	return opstate.Uncertain, "Nothing that is kept shows whether it took effect."
}

func (s *Server) identify(name string) (tool.Client, error) {
	return s.tokens.Identify(name, s.config.Current())
}

// ownPaths are Deskhand's state, its program and, on Linux, its process.
func ownPaths(home string) []string {
	own := []string{home}
	if program, err := os.Executable(); err == nil {
		if program, err = fspath.ResolveTyped(program); err == nil {
			own = append(own, program)
		}
	}
	// The config may be a link into someone's dotfiles.
	if settings, err := fspath.ResolveTyped(filepath.Join(home, "config.json")); err == nil && !fspath.Within(home, settings) {
		own = append(own, settings)
	}
	if runtime.GOOS == "linux" {
		own = append(own, "/proc/"+strconv.Itoa(os.Getpid()))
	}
	return own
}

func (s *Server) notesRoutes(mux *api.Mux) { notes.New(s.db).Routes(mux) }
