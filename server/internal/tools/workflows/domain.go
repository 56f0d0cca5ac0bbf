package workflows

import (
	"context"
	"errors"

	"deskhand/server/control"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/tools/domain"
	"deskhand/server/internal/work/automation"
	"deskhand/server/internal/work/workflow"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name: "workflows",
	Access: catalog.Access{
		Profiles: []string{
			catalog.Coding, catalog.Git, catalog.Testing, catalog.Desktop, catalog.Browser, catalog.Operations,
		},
	},
	Open: open,
}

func open(ctx context.Context, s *domain.Services) (domain.Parts, error) {
	ts := toolset{PanelURL: s.Ports.PanelURL, IsOwnPort: s.Ports.IsOwn}
	changed := s.Events.Announcer(control.EventWorkflows)
	var err error
	ts.Workflows, err = workflow.Open(ctx, workflow.Services{
		DB:       s.DB,
		Gate:     s.Gate,
		Catalog:  s.Catalog,
		Runner:   s.Runner,
		Recovery: s.Recovery,
		Log:      s.Log,
		Changed:  changed,
		Rested:   func(w control.Workflow) { ts.Rules.Rested(w) },
	})
	if err != nil {
		return domain.Parts{}, err
	}
	ts.Rules, err = automation.Open(ctx, automation.Services{
		DB:        s.DB,
		Workflows: ts.Workflows,
		Gate:      s.Gate,
		Log:       s.Log,
		Rules:     s.Clients.Rules,
		Jobs:      s.Runner.Jobs.List,
		NewSecret: access.NewSecret,
		Sign:      s.Clients.Tokens.Sign,
		Changed:   changed,
		Health:    func(ctx context.Context) control.Health { return s.Status(ctx).Health },
		Healing: func() automation.Healing {
			settings := s.Config.Current()
			return automation.Healing{On: settings.SelfHealing, Destructive: settings.SelfHealingDestructive}
		},
	})
	if err != nil {
		return domain.Parts{}, err
	}
	s.Runner.Jobs.OnEnd(ts.Rules.JobEnded)
	s.Recovery.OnChange = append(s.Recovery.OnChange, ts.Workflows.Recheck)
	return domain.Parts{
		Tools:   ts.tools(),
		Routes:  ts.routes,
		Webhook: ts.Rules.ServeHook,
		Start:   ts.resume,
		Stop:    ts.suspend,
		Close:   ts.close,
		Prune:   ts.Workflows.Prune,
		Revoke:  ts.revoke,
	}, nil
}

func (ts toolset) resume() {
	ts.Workflows.Resume()
	ts.Rules.Resume()
}

func (ts toolset) suspend() {
	ts.Rules.Suspend()
	ts.Workflows.Suspend()
}

// close waits for a workflow that was cancelled while the server was stopped.
func (ts toolset) close() error {
	ts.Workflows.Suspend()
	return nil
}

func (ts toolset) revoke(ctx context.Context, client string) error {
	rulesErr := ts.Rules.Revoke(ctx, client)
	workflowsErr := ts.Workflows.CancelAll(ctx, func(w control.Workflow) bool { return w.Client == client })
	return errors.Join(rulesErr, workflowsErr)
}
