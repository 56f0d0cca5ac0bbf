package operator

import (
	"context"
	"net/http"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/setup/connect"
	"deskhand/server/internal/setup/doctor"
)

func (o *Operator) lifecycleRoutes(mux *api.Mux) {
	// handleAction makes a route that acts, and answers with the status.
	handleAction := func(route api.Route, act func(context.Context) error) {
		api.Handle(mux, route, func(r *http.Request) (control.Status, error) {
			err := act(r.Context())
			return o.Monitor.Status(r.Context()), err
		})
	}
	handleAction(api.Route{
		Pattern: "GET /status",
		Summary: "The server at a glance",
	}, func(context.Context) error { return nil })

	handleAction(api.Route{
		Pattern: "POST /start",
		Summary: "Open the MCP port",
	}, o.Lifecycle.Start)

	handleAction(api.Route{
		Pattern: "POST /stop",
		Summary: "Deny what waits, cancel running calls and close the MCP port",
	}, func(context.Context) error {
		o.Lifecycle.Stop()
		return nil
	})

	handleAction(api.Route{
		Pattern: "POST /restart",
		Summary: "Stop, then start",
	}, o.Lifecycle.Restart)

	handleAction(api.Route{
		Pattern: "POST /quit",
		Summary: "End the program",
	}, func(context.Context) error {
		o.Lifecycle.Quit()
		return nil
	})

	handleAction(api.Route{
		Pattern: "POST /show",
		Summary: "Raise the window",
	}, func(context.Context) error {
		o.Events.Publish(control.EventShow)
		return nil
	})

	api.HandleBody(mux, api.Route{
		Pattern: "PUT /mode",
		Summary: "Set the mode",
	}, func(r *http.Request, change control.ModeChange) (control.Status, error) {
		err := o.Config.SetMode(r.Context(), change.Mode)
		o.Log.Info("the mode was set", "mode", o.Config.Current().Mode)
		return o.Monitor.Status(r.Context()), err
	})

	api.Handle(mux, api.Route{
		Pattern: "POST /restore",
		Summary: "Start anew from the last good copy of the database",
	}, func(*http.Request) (api.Done, error) {
		if err := o.Backup.Request(); err != nil {
			return api.Done{}, err
		}
		const replyDelay = 200 * time.Millisecond
		time.AfterFunc(replyDelay, o.Lifecycle.Relaunch)
		return api.Done{}, nil
	})
}

func (o *Operator) statusRoutes(mux *api.Mux) {
	api.HandleRaw(mux, api.Route{
		Pattern: "GET /events",
		Summary: "Events that name what to fetch again; also at /events",
		Media:   []string{"text/event-stream"},
	}, o.Events.Stream)

	api.Handle(mux, api.Route{
		Pattern: "GET /processes",
		Summary: "Deskhand and the processes that it started",
	}, o.processes)

	api.Handle(mux, api.Route{
		Pattern: "GET /checks",
		Summary: "Check the ports, the state and the clients' configs",
		Query:   []api.Parameter{api.AppEnv},
	}, func(r *http.Request) ([]control.Check, error) {
		checks := o.Monitor.Checks(r.Context())
		apps := o.Apps.List(connect.MachineWith(api.EnvOf(r)))
		return append(checks, doctor.Apps(apps, o.Clients.Tokens.List())...), nil
	})
}
