package tasks

import (
	"cmp"
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/state/netchange"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/task"
	"deskhand/server/internal/work/rewind"
)

var pathParameter = api.Parameter{Name: "path", Type: "array", About: "Only the changes within this absolute path."}

func (ts toolset) routes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /tasks",
		Summary: "The tasks, the one that changed something last first",
		Query: []api.Parameter{
			{Name: "client", Type: "string", About: "Only this client's."},
			{Name: "offset", Type: "integer", About: "How many to skip."},
			{Name: "limit", Type: "integer", About: "50 by default."},
		},
	}, func(r *http.Request) ([]control.Task, error) {
		const usualLimit = 50
		query := r.URL.Query()
		offset, offsetErr := api.Count(query, "offset")
		limit, limitErr := api.Count(query, "limit")
		if err := cmp.Or(offsetErr, limitErr); err != nil {
			return nil, err
		}
		return ts.rewinds.List(r.Context(), query.Get("client"), offset, min(cmp.Or(limit, usualLimit), api.MaxPage))
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /tasks/{id}",
		Summary: "All that a task did",
	}, func(r *http.Request) (control.TaskReview, error) {
		t, err := ts.tasks.Get(r.Context(), records.Everyone, r.PathValue("id"))
		if err != nil {
			return control.TaskReview{}, err
		}
		review, _, err := ts.rewinds.Review(r.Context(), t)
		return review, err
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /tasks/{id}/diff",
		Summary: "A task's net change, for people to read",
		Query:   []api.Parameter{pathParameter},
	}, func(r *http.Request) (control.Diff, error) {
		_, files, err := ts.requestedFiles(r)
		return netchange.Diff(r.Context(), ts.images, files, nil), err
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /tasks/{id}/patch",
		Summary: "A task's net change, as git apply takes it",
		Query:   []api.Parameter{pathParameter},
	}, func(r *http.Request) (control.Patch, error) {
		t, files, err := ts.requestedFiles(r)
		if err != nil {
			return control.Patch{}, err
		}
		return netchange.Patch(r.Context(), ts.images, files, netchange.FolderFor(files, t.Folders))
	})

	api.HandleBody(mux, api.Route{
		Pattern: "POST /tasks/{id}/rewind",
		Summary: "Take a task back, or only plan that",
	}, func(r *http.Request, request control.RewindRequest) (control.Rewind, error) {
		return ts.rewinds.RewindTask(r.Context(), r.PathValue("id"), request)
	})
}

func (ts toolset) requestedFiles(r *http.Request) (task.Task, []netchange.File, error) {
	t, err := ts.tasks.Get(r.Context(), records.Everyone, r.PathValue("id"))
	if err != nil {
		return t, nil, err
	}
	paths, err := rewind.Resolve(r.URL.Query()[pathParameter.Name])
	if err != nil {
		return t, nil, err
	}
	files, err := ts.rewinds.FilesOf(r.Context(), t, paths)
	return t, files, err
}
