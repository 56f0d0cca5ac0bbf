package jobs

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

func (ts toolset) routes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /jobs",
		Summary: "Every client's jobs, newest first",
	}, func(*http.Request) ([]control.Job, error) { return ts.Jobs.List(), nil })

	api.Handle(mux, api.Route{
		Pattern: "GET /jobs/{id}/output",
		Summary: "The end of a job's output",
	}, func(r *http.Request) (output control.JobOutput, _ error) {
		record, err := ts.Jobs.Get(r.PathValue("id"))
		if err == nil {
			output.Text, err = ts.Tail(record.ID, 64<<10)
		}
		return output, err
	})

	api.Handle(mux, api.Route{
		Pattern: "POST /jobs/{id}/cancel",
		Summary: "End a job's process tree",
	}, func(r *http.Request) (control.Job, error) {
		record, err := ts.Jobs.Cancel(r.Context(), r.PathValue("id"))
		return record.Job, err
	})

	api.Handle(mux, api.Route{
		Pattern: "POST /jobs/cancel",
		Summary: "End every active job",
	}, func(r *http.Request) ([]control.Job, error) { return ts.Jobs.CancelAll(r.Context()) })
}
