package memory

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

func (ts toolset) routes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /memory",
		Summary: "The notes that agents keep, by project",
	}, func(r *http.Request) ([]control.Memory, error) { return ts.All(r.Context()) })

	api.Handle(mux, api.Route{
		Pattern: "DELETE /memory",
		Summary: "Delete a project's notes",
		Query: []api.Parameter{
			{Name: "project", Type: "string"},
			{Name: "section", Type: "string", About: "Only those of this section."},
			{Name: "text", Type: "string", About: "Only the note with this text."},
		},
	}, func(r *http.Request) (control.Memory, error) {
		query := r.URL.Query()
		return ts.Delete(r.Context(), query.Get("project"), query.Get("section"), query.Get("text"))
	})
}
