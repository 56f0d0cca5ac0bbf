package operator

import (
	"context"
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/setup/connect"
)

func (o *Operator) appRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /apps",
		Summary: "The AI clients that Deskhand can connect",
		Query:   []api.Parameter{api.AppEnv},
	}, func(r *http.Request) ([]control.App, error) {
		return o.Apps.List(connect.MachineWith(api.EnvOf(r))), nil
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /apps/{id}/entry",
		Summary: "What connecting would add to a client's config",
		Query:   []api.Parameter{api.AppEnv},
	}, func(r *http.Request) (control.AppEntry, error) {
		return o.Apps.Entry(r.PathValue("id"), connect.MachineWith(api.EnvOf(r)))
	})
	handleChange := func(
		route api.Route,
		change func(context.Context, string, connect.Machine) (control.AppChange, error),
	) {
		api.Handle(mux, route, func(r *http.Request) (control.AppChange, error) {
			machine := connect.MachineWith(api.EnvOf(r))
			outcome, err := change(context.WithoutCancel(r.Context()), r.PathValue("id"), machine)
			if err == nil && outcome.Changed {
				o.Log.Info("a client's config was edited",
					"client", outcome.ID, "file", outcome.ConfigPath, "now", outcome.Connection)
				o.Events.Publish(control.EventClients)
			}
			return outcome, err
		})
	}
	handleChange(api.Route{
		Pattern: "PUT /apps/{id}/connection",
		Summary: "Connect a client",
		Query:   []api.Parameter{api.AppEnv},
	}, o.Apps.Connect)

	handleChange(api.Route{
		Pattern: "DELETE /apps/{id}/connection",
		Summary: "Disconnect a client",
		Query:   []api.Parameter{api.AppEnv},
	}, o.Apps.Disconnect)
}
