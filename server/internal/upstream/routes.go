package upstream

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/setup/connect"
	"deskhand/server/internal/state/logs"
)

// Routes adds the operator's routes. machineOf says where a caller's apps are.
func (h *Hub) Routes(mux *api.Mux, machineOf func(*http.Request) connect.Machine) {
	api.Handle(mux, "GET /servers", func(*http.Request) ([]control.Server, error) { return h.Servers(), nil })
	api.Handle(mux, "GET /servers/{name}", func(r *http.Request) (control.Server, error) { return h.Server(r.PathValue("name")) })
	api.HandleBody(mux, "POST /servers", func(r *http.Request, entry control.ServerEntry) (control.Server, error) {
		if err := h.Add(context.WithoutCancel(r.Context()), entry); err != nil {
			return control.Server{}, err
		}
		return h.Settled(r.Context(), entry.Name)
	})
	api.Handle(mux, "DELETE /servers/{name}", func(r *http.Request) (api.Done, error) {
		return api.Done{}, h.Remove(context.WithoutCancel(r.Context()), r.PathValue("name"))
	})
	api.HandleBody(mux, "POST /server-imports", func(r *http.Request, request control.ServerImport) ([]control.ImportedServer, error) {
		found, err := connect.Servers(request.App, machineOf(r))
		if err != nil {
			return nil, err
		}
		return h.importServers(context.WithoutCancel(r.Context()), request, found)
	})

	// then makes a route that acts, and answers with the server.
	then := func(pattern string, act func(context.Context, string) error) {
		api.Handle(mux, pattern, func(r *http.Request) (control.Server, error) {
			if err := act(r.Context(), r.PathValue("name")); err != nil {
				return control.Server{}, err
			}
			return h.Settled(r.Context(), r.PathValue("name"))
		})
	}
	then("POST /servers/{name}/enable", func(ctx context.Context, name string) error { return h.disable(ctx, name, false) })
	then("POST /servers/{name}/disable", func(ctx context.Context, name string) error { return h.disable(ctx, name, true) })
	then("POST /servers/{name}/restart", h.Restart)
	then("POST /servers/{name}/quarantine", h.quarantine)
	then("GET /servers/{name}/login", h.awaitLogin)
	then("DELETE /servers/{name}/login", h.logout)
	api.Handle(mux, "POST /servers/{name}/login", func(r *http.Request) (control.ServerLogin, error) {
		return h.beginLogin(r.Context(), r.PathValue("name"))
	})
	api.Handle(mux, "GET /servers/{name}/logs", h.tailLog)
	h.toolRoutes(mux)
}

func (h *Hub) toolRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /servers/{name}/tools", func(r *http.Request) ([]control.ServerTool, error) {
		views, err := h.Tools(r.Context(), r.PathValue("name"), r.URL.Query().Get("refresh") == "true")
		return views, h.forUser(r.PathValue("name"), err)
	})
	api.Handle(mux, "GET /servers/{name}/diffs", func(r *http.Request) ([]control.ServerTool, error) {
		views, err := h.Tools(r.Context(), r.PathValue("name"), false)
		return slices.DeleteFunc(views, func(view control.ServerTool) bool { return view.State == control.ToolApproved }), err
	})
	api.Handle(mux, "GET /server-tools", func(r *http.Request) ([]control.ServerTool, error) { return h.search(r.URL.Query().Get("q")), nil })
	api.HandleBody(mux, "POST /servers/{name}/approve", func(r *http.Request, approval control.ToolApproval) (control.Server, error) {
		if err := h.Approve(r.Context(), r.PathValue("name"), approval.Tools); err != nil {
			return control.Server{}, err
		}
		return h.Server(r.PathValue("name"))
	})
}

// forUser gives the cause that a client would not be told.
func (h *Hub) forUser(name string, err error) error {
	if view, _ := h.Server(name); err != nil && view.Health.Detail != "" {
		return fault.Errorf(fault.Unavailable, "%s is not connected: %s", name, view.Health.Detail).WithHint("%s", view.Health.Action)
	}
	return err
}

func (h *Hub) tailLog(r *http.Request) ([]string, error) {
	s, err := h.find(r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	count, err := strconv.Atoi(r.URL.Query().Get("lines"))
	if err != nil || count < 0 {
		count = 100
	}
	return logs.Tail(s.log.dir, count)
}
