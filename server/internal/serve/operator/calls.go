package operator

import (
	"context"
	"net/http"

	"deskhand/server/control"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/core/tool"
)

func (o *Operator) callRoutes(mux *api.Mux) {
	api.Handle(mux, api.Route{
		Pattern: "GET /tools",
		Summary: "The whole catalog of tools",
	}, o.listTools)

	api.HandleBody(mux, api.Route{
		Pattern: "POST /calls",
		Summary: "Call a tool through the gate, as the client cli",
	}, o.callTool)
}

func (o *Operator) listTools(*http.Request) ([]control.Tool, error) {
	var tools []control.Tool
	for _, t := range o.Catalog.Reachable(tool.Client{User: true}) {
		tools = append(tools, control.Tool{
			Name:        t.Name,
			Domain:      string(t.Domain),
			Risk:        t.Risk,
			Core:        t.Core,
			Description: t.Description,
			InputSchema: t.SchemaJSON(),
		})
	}
	return tools, nil
}

func (o *Operator) callTool(r *http.Request, call control.Call) (control.Reply, error) {
	running, err := o.Ports.Running()
	if err != nil {
		return control.Reply{}, err
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(running, cancel)()
	caller := gate.Caller{Client: access.CommandLine, RequestID: api.RequestID(r)}
	return o.Gate.Call(ctx, caller, tool.Request{Tool: call.Tool, Args: call.Args}).Reply, nil
}
