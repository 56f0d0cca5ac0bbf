package operator

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
)

func (o *Operator) panelRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "POST /panel/links",
		Summary: "Make a one-time link to the web panel; not on the panel port",
	}, func(*http.Request) (link control.PanelLink, _ error) {
		if !o.Ports.State().PanelOpen {
			return link, fault.Errorf(fault.Unavailable, "the panel port is not open").
				WithHint("`deskhand status` says why.")
		}
		// The secret goes in the URL's fragment, which a browser never sends.
		secret, expires := o.PanelKeys.NewLink()
		return control.PanelLink{URL: o.Ports.PanelURL() + "/#" + secret, ExpiresAt: expires}, nil
	})

	api.Handle(mux, api.Route{
		Pattern: "POST /panel/key",
		Summary: "Replace the control key; not on the panel port",
	}, func(r *http.Request) (made control.PanelKey, err error) {
		o.Log.Info("the control key was replaced")
		made.Key, err = o.PanelKeys.NewKey(r.Context())
		return made, err
	})

	api.Handle(mux, api.Route{
		Pattern: "DELETE /panel/key",
		Summary: "Revoke the control key; not on the panel port",
	}, func(r *http.Request) (api.Done, error) {
		o.Log.Info("the control key was revoked")
		return api.Done{}, o.PanelKeys.RevokeKey(r.Context())
	})
}
