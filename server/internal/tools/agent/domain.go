package agent

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/tools/domain"
	"deskhand/server/internal/work/loop"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "agent",
	Access: catalog.Access{Profiles: []string{catalog.Coding}},
	Open:   open,
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	codex := Codex(func() []string { return s.Config.Current().CodexCommand })
	loops := loop.New(loop.Parts{
		DB:        s.DB,
		Gate:      s.Gate,
		Runner:    s.Runner,
		Journal:   s.Journal,
		UndoStore: s.UndoStore,
		Worker:    codex,
		Log:       s.Log,
		Permitted: func(client string) error { return checkMayRunAgent(s.Clients, client) },
		Changed:   s.Events.Announcer(control.EventLoops),
	})
	ts := toolset{loops, s.Runner, codex}
	return domain.Parts{
		Tools:  ts.tools(),
		Routes: ts.routes,
		Start:  loops.Resume,
		Stop:   loops.Halt,
		Prune:  loops.Prune,
		Revoke: loops.Forget,
	}, nil
}

// checkMayRunAgent says why a client may no longer have a coding agent at work.
func checkMayRunAgent(clients *access.Manager, name string) error {
	rules, err := clients.Rules(name)
	if err != nil {
		return err
	}
	if rules.Judge(tool.Effect{Kind: tool.Extend}).Outcome == policy.Deny {
		return fault.Errorf(fault.Denied, "the mode (%s) or the token of %s no longer allows a coding agent",
			rules.Client.Mode, name)
	}
	return nil
}
