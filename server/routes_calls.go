package server

import (
	"context"
	"net/http"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/core/tool"
)

func (s *Server) callRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /tools", s.listTools)
	api.HandleBody(mux, "POST /calls", s.callTool)
}

func (s *Server) listTools(*http.Request) ([]control.Tool, error) {
	var tools []control.Tool
	for _, t := range s.catalog.Reachable(tool.Client{User: true}) {
		tools = append(tools, control.Tool{
			Name: t.Name, Domain: string(t.Domain), Risk: t.Risk, Core: t.Core, Description: t.Description, InputSchema: t.SchemaJSON(),
		})
	}
	return tools, nil
}

func (s *Server) callTool(r *http.Request, call control.Call) (control.Reply, error) {
	s.mu.Lock()
	open, stopping := s.ports.open, s.stopping
	s.mu.Unlock()
	if !open {
		return control.Reply{}, fault.Errorf(fault.Unavailable, "Deskhand is stopped").WithHint("Run `deskhand start`.")
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(stopping, cancel)()
	return s.gate.Call(ctx, gate.Caller{Client: access.CommandLine, RequestID: api.RequestID(r)}, tool.Request{Tool: call.Tool, Args: call.Args}).Reply, nil
}
