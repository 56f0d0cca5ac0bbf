package server

import (
	"context"
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/tools/workflows"
	"deskhand/server/internal/work/automation"
	"deskhand/server/internal/work/workflow"
)

// openWorkflows adds workflows and the rules that start them.
func (s *Server) openWorkflows(ctx context.Context) (err error) {
	changed := s.announcing(control.EventWorkflows)
	if s.workflows, err = workflow.Open(ctx, workflow.Services{
		DB: s.db, Gate: s.gate, Catalog: s.catalog, Runner: s.commands.runner, Recovery: s.recovery, Log: s.log,
		Changed: changed, Rested: func(w control.Workflow) { s.rules.Rested(w) },
	}); err != nil {
		return err
	}
	if s.rules, err = automation.Open(ctx, automation.Services{
		DB: s.db, Workflows: s.workflows, Gate: s.gate, Log: s.log, Rules: s.rulesOf, Jobs: s.commands.jobs.List,
		NewSecret: access.NewSecret, Sign: s.tokens.Sign, Changed: changed,
		Health: func(ctx context.Context) control.Health { return s.status(ctx).Health },
		Healing: func() automation.Healing {
			settings := s.config.Current()
			return automation.Healing{On: settings.SelfHealing, Destructive: settings.SelfHealingDestructive}
		},
	}); err != nil {
		return err
	}
	s.commands.onJobEnd.Store(new(s.rules.JobEnded))
	s.onStart = append(s.onStart, s.workflows.Resume, s.rules.Resume)
	s.onStop = append(s.onStop, s.workflows.Suspend, s.rules.Suspend)
	s.onClose(func() error {
		s.workflows.Suspend() // one may have been cancelled while the server was stopped
		return nil
	})
	s.onRevoke = append(s.onRevoke, s.rules.Revoke, func(ctx context.Context, client string) error {
		return s.workflows.CancelAll(ctx, func(w control.Workflow) bool { return w.Client == client })
	})
	s.catalog.Add(workflows.Tools(workflows.Services{Workflows: s.workflows, Rules: s.rules, IsOwnPort: s.isOwnPort, PanelURL: func() string {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.ports.panelURL()
	}})...)
	return nil
}

func (s *Server) workflowRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /workflows", func(*http.Request) ([]control.Workflow, error) { return s.workflows.List(""), nil })
	api.Handle(mux, "GET /workflows/{id}", func(r *http.Request) (control.Workflow, error) { return s.workflows.Get("", r.PathValue("id")) })
	for _, action := range []control.WorkflowAction{
		control.ExecuteWorkflow, control.PauseWorkflow, control.CancelWorkflow, control.RollBackWorkflow, control.ReconcileWorkflow,
	} {
		api.HandleBody(mux, "POST /workflows/{id}/"+string(action), func(r *http.Request, order control.WorkflowOrder) (control.Workflow, error) {
			id := r.PathValue("id")
			steering := workflow.Steering{ID: id, Action: action, WorkflowOrder: order}
			if _, err := s.workflows.Allows(r.Context(), steering); err != nil {
				return control.Workflow{}, err
			} else if err := s.workflows.Steer(r.Context(), steering); err != nil {
				return control.Workflow{}, err
			} else if action != control.CancelWorkflow {
				return s.workflows.Get("", id)
			}
			return s.workflows.Wait(r.Context(), "", id, func(string) {})
		})
	}

	api.Handle(mux, "GET /rules", func(*http.Request) ([]control.Rule, error) { return s.rules.List(""), nil })
	api.HandleBody(mux, "PATCH /rules/{id}", func(r *http.Request, change control.RuleChange) (control.Rule, error) {
		return s.rules.Enable(r.PathValue("id"), change.Enabled)
	})
	api.Handle(mux, "DELETE /rules/{id}", func(r *http.Request) (api.Done, error) {
		return api.Done{}, s.rules.Delete(r.Context(), "", r.PathValue("id"))
	})
}
