package workflows

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/work/workflow"
)

func (ts toolset) routes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /workflows",
		Summary: "Every client's workflows, newest first",
	}, func(*http.Request) ([]control.Workflow, error) { return ts.Workflows.List(""), nil })

	api.Handle(mux, api.Route{
		Pattern: "GET /workflows/{id}",
		Summary: "A workflow with its steps",
	}, func(r *http.Request) (control.Workflow, error) { return ts.Workflows.Get("", r.PathValue("id")) })
	steering := func(route api.Route, action control.WorkflowAction) {
		api.HandleBody(mux, route, func(r *http.Request, order control.WorkflowOrder) (control.Workflow, error) {
			return ts.Workflows.SteerAsUser(r.Context(), workflow.Steering{
				ID:            r.PathValue("id"),
				Action:        action,
				WorkflowOrder: order,
			})
		})
	}
	steering(api.Route{
		Pattern: "POST /workflows/{id}/execute",
		Summary: "Let a held, paused or failed workflow go on",
	}, control.ExecuteWorkflow)

	steering(api.Route{
		Pattern: "POST /workflows/{id}/pause",
		Summary: "Pause a workflow once its running steps have ended",
	}, control.PauseWorkflow)

	steering(api.Route{
		Pattern: "POST /workflows/{id}/cancel",
		Summary: "End a workflow and its running commands",
	}, control.CancelWorkflow)

	steering(api.Route{
		Pattern: "POST /workflows/{id}/rollback",
		Summary: "Take a workflow's steps back, the latest first",
	}, control.RollBackWorkflow)

	steering(api.Route{
		Pattern: "POST /workflows/{id}/reconcile",
		Summary: "Settle a workflow's uncertain step",
	}, control.ReconcileWorkflow)

	api.Handle(mux, api.Route{
		Pattern: "GET /rules",
		Summary: "The rules that start workflows",
	}, func(*http.Request) ([]control.Rule, error) { return ts.Rules.List(""), nil })

	api.HandleBody(mux, api.Route{
		Pattern: "PATCH /rules/{id}",
		Summary: "Turn a rule on or off",
	}, func(r *http.Request, change control.RuleChange) (control.Rule, error) {
		return ts.Rules.Enable(r.PathValue("id"), change.Enabled)
	})

	api.Handle(mux, api.Route{
		Pattern: "DELETE /rules/{id}",
		Summary: "Delete a rule, and cancel its workflow",
	}, func(r *http.Request) (api.Done, error) {
		return api.Done{}, ts.Rules.Delete(r.Context(), "", r.PathValue("id"))
	})
}
