package operator

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

func (o *Operator) noticeRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /notices",
		Summary: "The older files that sandboxed commands have deleted unasked",
	}, func(r *http.Request) ([]control.Notice, error) { return o.Notices.List(r.Context()) })

	api.Handle(mux, api.Route{
		Pattern: "POST /notices/{id}/undo",
		Summary: "Put a notice's files back",
	}, func(r *http.Request) ([]control.Undone, error) {
		return o.Notices.Undo(r.Context(), o.Rewinds, r.PathValue("id"))
	})

	api.Handle(mux, api.Route{
		Pattern: "DELETE /notices/{id}",
		Summary: "Leave a notice's files deleted",
	}, func(r *http.Request) (api.Done, error) {
		return api.Done{}, o.Notices.Dismiss(r.Context(), r.PathValue("id"))
	})
}
