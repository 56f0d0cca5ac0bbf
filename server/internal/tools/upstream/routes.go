package upstream

import (
	"context"
	"net/http"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

func (ts toolset) routes(mux *api.Mux) {
	ts.serverRoutes(mux)
	ts.toolRoutes(mux)
	ts.pluginRoutes(mux)
}

func (ts toolset) serverRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /servers",
		Summary: "The upstream servers and plugins",
	}, func(*http.Request) ([]control.Server, error) { return ts.hub.Servers(), nil })

	api.Handle(mux, api.Route{
		Pattern: "GET /servers/{name}",
		Summary: "One server",
	}, func(r *http.Request) (control.Server, error) { return ts.hub.Server(r.PathValue("name")) })

	api.HandleBody(mux, api.Route{
		Pattern: "POST /servers",
		Summary: "Add a server and start it, in quarantine; its secrets go to the keyring",
	}, func(r *http.Request, entry control.ServerEntry) (control.Server, error) {
		if err := ts.hub.Add(context.WithoutCancel(r.Context()), entry); err != nil {
			return control.Server{}, err
		}
		return ts.hub.Settled(r.Context(), entry.Name)
	})

	api.Handle(mux, api.Route{
		Pattern: "DELETE /servers/{name}",
		Summary: "Remove a server, with its approvals, secrets and log",
	}, func(r *http.Request) (api.Done, error) {
		return api.Done{}, ts.hub.Remove(context.WithoutCancel(r.Context()), r.PathValue("name"))
	})

	api.HandleBody(mux, api.Route{
		Pattern: "POST /server-imports",
		Summary: "Add the servers in an AI client's config",
		Query:   []api.Parameter{api.AppEnv},
	}, func(r *http.Request, request control.ServerImport) ([]control.ImportedServer, error) {
		found, err := ts.AppServers(request.App, api.EnvOf(r))
		if err != nil {
			return nil, err
		}
		return ts.hub.Import(context.WithoutCancel(r.Context()), request, found)
	})

	// handleAction makes a route that acts, and answers with the server.
	handleAction := func(route api.Route, act func(context.Context, string) error) {
		api.Handle(mux, route, func(r *http.Request) (control.Server, error) {
			if err := act(r.Context(), r.PathValue("name")); err != nil {
				return control.Server{}, err
			}
			return ts.hub.Settled(r.Context(), r.PathValue("name"))
		})
	}
	handleAction(api.Route{
		Pattern: "POST /servers/{name}/enable",
		Summary: "Let a server run",
	}, func(ctx context.Context, name string) error { return ts.hub.SetDisabled(ctx, name, false) })

	handleAction(api.Route{
		Pattern: "POST /servers/{name}/disable",
		Summary: "End a server and hide its tools",
	}, func(ctx context.Context, name string) error { return ts.hub.SetDisabled(ctx, name, true) })

	handleAction(api.Route{
		Pattern: "POST /servers/{name}/restart",
		Summary: "Connect afresh",
	}, ts.hub.Restart)

	handleAction(api.Route{
		Pattern: "POST /servers/{name}/quarantine",
		Summary: "Take back all of a server's approvals",
	}, ts.hub.Quarantine)

	handleAction(api.Route{
		Pattern: "GET /servers/{name}/login",
		Summary: "Wait for the login to end",
	}, ts.hub.AwaitLogin)

	handleAction(api.Route{
		Pattern: "DELETE /servers/{name}/login",
		Summary: "Forget the login",
	}, ts.hub.Logout)

	api.Handle(mux, api.Route{
		Pattern: "POST /servers/{name}/login",
		Summary: "Begin an OAuth login, and give the page to open",
	}, func(r *http.Request) (control.ServerLogin, error) {
		return ts.hub.BeginLogin(r.Context(), r.PathValue("name"))
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /servers/{name}/logs",
		Summary: "The end of a server's log",
		Query:   []api.Parameter{api.Lines},
	}, func(r *http.Request) ([]string, error) {
		count, err := api.LineCount(r)
		if err != nil {
			return nil, err
		}
		return ts.hub.TailLog(r.PathValue("name"), count)
	})
}

func (ts toolset) toolRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /servers/{name}/tools",
		Summary: "A server's tools, approved or not",
		Query:   []api.Parameter{{Name: "refresh", Type: "boolean", About: "Ask the server first."}},
	}, func(r *http.Request) ([]control.ServerTool, error) {
		views, err := ts.hub.Tools(r.Context(), r.PathValue("name"), r.URL.Query().Get("refresh") == "true")
		return views, ts.hub.ExplainToUser(r.PathValue("name"), err)
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /servers/{name}/diffs",
		Summary: "The tools that are held back, with how they differ from what was approved",
	}, func(r *http.Request) ([]control.ServerTool, error) {
		views, err := ts.hub.Tools(r.Context(), r.PathValue("name"), false)
		return slices.DeleteFunc(views, func(view control.ServerTool) bool {
			return view.State == control.ToolApproved
		}), err
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /server-tools",
		Summary: "Search the approved tools of all servers",
		Query:   []api.Parameter{{Name: "q", Type: "string", About: "A few words."}},
	}, func(r *http.Request) ([]control.ServerTool, error) { return ts.hub.Search(r.URL.Query().Get("q")), nil })

	api.HandleBody(mux, api.Route{
		Pattern: "POST /servers/{name}/approve",
		Summary: "Approve tools, each by its name and the SHA-256 that was shown",
	}, func(r *http.Request, approval control.ToolApproval) (control.Server, error) {
		if err := ts.hub.Approve(r.Context(), r.PathValue("name"), approval.Tools); err != nil {
			return control.Server{}, err
		}
		return ts.hub.Server(r.PathValue("name"))
	})
}

func (ts toolset) pluginRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /plugins",
		Summary: "The installed plugins, with their permissions",
	}, func(*http.Request) ([]control.Plugin, error) { return ts.plugins.List(), nil })

	api.HandleBody(mux, api.Route{
		Pattern: "POST /plugins",
		Summary: "Check, copy and fingerprint a plugin",
	}, func(r *http.Request, request control.PluginInstall) (control.Plugin, error) {
		return ts.plugins.Install(r.Context(), request)
	})

	api.HandleBody(mux, api.Route{
		Pattern: "PATCH /plugins/{name}",
		Summary: "Say whether a plugin may run where it cannot be confined",
	}, func(r *http.Request, change control.PluginChange) (control.Plugin, error) {
		return ts.plugins.Change(r.PathValue("name"), change)
	})

	api.Handle(mux, api.Route{
		Pattern: "DELETE /plugins/{name}",
		Summary: "Delete a plugin with its data",
	}, func(r *http.Request) (api.Done, error) {
		return api.Done{}, ts.plugins.Uninstall(r.Context(), r.PathValue("name"))
	})
}
