package agent

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/work/loop"
)

func (ts toolset) routes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /loops",
		Summary: "Every client's runs of the coding agent, newest first",
	}, func(r *http.Request) ([]control.Loop, error) { return ts.loops.List(r.Context()) })

	api.Handle(mux, api.Route{
		Pattern: "GET /loops/{id}",
		Summary: "A run with its checklist, iterations and report",
	}, func(r *http.Request) (control.Loop, error) {
		run, err := ts.loops.Get(r.Context(), "", r.PathValue("id"))
		if err == nil && run.State.Active() {
			run.Report = loop.Report(run)
		}
		return run, err
	})

	api.Handle(mux, api.Route{
		Pattern: "POST /loops/{id}/stop",
		Summary: "End a run with its coding agent",
	}, func(r *http.Request) (control.Loop, error) {
		return ts.loops.Stop(r.Context(), "", r.PathValue("id"), "the user stopped it")
	})
}
