package operator

import (
	"context"
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
)

func (o *Operator) approvalRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /approvals",
		Summary: "The requests that wait for the user",
	}, func(*http.Request) ([]control.Approval, error) { return o.Clients.Approvals.Open(), nil })

	api.HandleBody(mux, api.Route{
		Pattern: "POST /approvals/{id}",
		Summary: "Answer a request",
	}, func(r *http.Request, answer control.Answer) (api.Done, error) {
		return api.Done{}, o.Clients.Answer(r.Context(), r.PathValue("id"), answer)
	})

	api.HandleBody(mux, api.Route{
		Pattern: "POST /approvals/deny",
		Summary: "Deny all that waits, and those clients' new requests for a minute",
	}, func(_ *http.Request, order control.Dismissal) (control.Dismissed, error) {
		denied := o.Clients.Approvals.Dismiss(order)
		o.Log.Info("the user denied all that waited", "client", order.Client, "requests", denied)
		return control.Dismissed{Denied: denied}, nil
	})
}

func (o *Operator) tokenRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /grants",
		Summary: "What the user has allowed for an hour or for always",
	}, func(*http.Request) ([]control.Grant, error) { return o.Clients.Grants.List(), nil })

	api.Handle(mux, api.Route{
		Pattern: "DELETE /grants/{id}",
		Summary: "Revoke a grant",
	}, func(r *http.Request) (api.Done, error) {
		return api.Done{}, o.Clients.Grants.Revoke(r.Context(), r.PathValue("id"))
	})

	handleByName := func(route api.Route, act func(ctx context.Context, name string) (control.Token, error)) {
		api.Handle(mux, route, func(r *http.Request) (control.Token, error) {
			return act(r.Context(), r.PathValue("name"))
		})
	}
	api.Handle(mux, api.Route{
		Pattern: "GET /tokens",
		Summary: "The clients",
	}, func(*http.Request) ([]control.Token, error) { return o.Clients.Tokens.List(), nil })

	api.HandleBody(mux, api.Route{
		Pattern: "POST /tokens",
		Summary: "Make a client; its token is in this reply only",
	}, func(r *http.Request, token control.Token) (control.Token, error) {
		return o.Clients.Create(r.Context(), token.Name, token.TokenLimits)
	})

	handleByName(api.Route{
		Pattern: "GET /tokens/{name}",
		Summary: "One client",
	}, func(_ context.Context, name string) (control.Token, error) { return o.Clients.Tokens.Get(name) })

	handleByName(api.Route{
		Pattern: "DELETE /tokens/{name}",
		Summary: "Revoke a client's token and grants",
	}, o.Clients.Revoke)

	handleByName(api.Route{
		Pattern: "POST /tokens/{name}/regenerate",
		Summary: "Give a client a new token",
	}, o.Clients.Tokens.Regenerate)

	handleByName(api.Route{
		Pattern: "POST /tokens/{name}/bridge",
		Summary: "A token for the stdio bridge, which lasts while the program does",
	}, o.Clients.Tokens.ForBridge)

	api.HandleBody(mux, api.Route{
		Pattern: "POST /client-configs",
		Summary: "Make a client, and an entry to paste into its config",
	}, func(r *http.Request, wanted control.ClientConfig) (control.ClientConfig, error) {
		return o.Apps.NewClientConfig(r.Context(), wanted)
	})
}
