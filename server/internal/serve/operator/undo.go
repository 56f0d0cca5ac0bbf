package operator

import (
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/state/netchange"
)

func (o *Operator) undoRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /operations/{id}",
		Summary: "The file changes of an operation",
	}, func(r *http.Request) (control.Operation, error) {
		steps, err := o.Journal.Operation(r.Context(), r.PathValue("id"))
		if err != nil {
			return control.Operation{}, err
		}
		children, err := o.Journal.Children(r.Context(), r.PathValue("id"))
		return netchange.Describe(r.Context(), o.UndoStore, steps, children), err
	})

	api.HandleBody(mux, api.Route{
		Pattern: "POST /undo",
		Summary: "Take changes back",
	}, func(r *http.Request, request control.UndoRequest) ([]control.Undone, error) {
		return o.Rewinds.Undo(r.Context(), request)
	})

	api.Handle(mux, api.Route{
		Pattern: "GET /recovery",
		Summary: "The operations whose outcome a crash left uncertain",
	}, func(r *http.Request) ([]control.Uncertain, error) { return o.Recovery.Uncertain(r.Context(), "") })

	api.HandleBody(mux, api.Route{
		Pattern: "POST /recovery/{id}",
		Summary: "Settle an uncertain operation",
	}, func(r *http.Request, settlement control.Settlement) (api.Done, error) {
		return api.Done{}, o.Rewinds.Settle(r.Context(), r.PathValue("id"), settlement.Resolution)
	})
}
