package operator

import (
	"context"
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/state/folder"
)

func (o *Operator) tunnelRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /tunnel",
		Summary: "The ChatGPT tunnel: its settings, and whether it is ready",
	}, func(*http.Request) (control.Tunnel, error) { return o.Tunnel.Status(), nil })

	api.HandleBody(mux, api.Route{
		Pattern: "PATCH /tunnel",
		Summary: "Turn the tunnel on or off, or change its settings, key or highest mode",
	}, func(r *http.Request, change control.TunnelChange) (control.Tunnel, error) {
		err := o.changeTunnel(r.Context(), change)
		// The user has just put something right, and should not wait for the next attempt.
		retryNow := err == nil && (change.Key != nil || o.Tunnel.Status().State == control.TunnelFailed)
		o.Tunnel.Sync(retryNow)
		return o.Tunnel.Status(), err
	})

	api.Handle(mux, api.Route{
		Pattern: "POST /tunnel/update",
		Summary: "Download and check the tunnel client now",
	}, func(r *http.Request) (control.Tunnel, error) {
		err := o.Tunnel.Update(r.Context())
		return o.Tunnel.Status(), err
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /tunnel/logs",
		Summary: "The end of the tunnel client's log",
		Query:   []api.Parameter{api.Lines},
	}, tailOf(folder.TunnelLogDir(o.Home)))
}

// changeTunnel hands each part of a change to whoever keeps it.
func (o *Operator) changeTunnel(ctx context.Context, change control.TunnelChange) error {
	if change.MaxMode != "" {
		err := o.Clients.Tokens.SetTunnelMode(ctx, change.MaxMode)
		o.Clients.Approvals.Recheck()
		if err != nil {
			return err
		}
	}
	if change.Key != nil {
		if err := o.Tunnel.SetKey(*change.Key); err != nil {
			return err
		}
	}
	return o.Config.ChangeTunnel(ctx, change)
}
