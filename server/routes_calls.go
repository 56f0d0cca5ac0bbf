package server

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/access"
	"deskhand/server/internal/api"
	"deskhand/server/internal/gate"
	"deskhand/server/internal/journal"
	"deskhand/server/internal/recovery"
	"deskhand/server/internal/tool"
	"deskhand/server/internal/tools/changes"
)

func (s *Server) callRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /tools", s.listTools)
	api.HandleBody(mux, "POST /calls", s.callTool)
	api.HandleBody(mux, "POST /undo", func(r *http.Request, request control.UndoRequest) ([]control.Undone, error) {
		switch {
		case (request.OperationID == "") == request.Since.IsZero():
			return nil, control.Errorf(control.InvalidArgument, "name either an operation or a time to undo since")
		case request.OperationID == "":
			return s.undoSince(r.Context(), request)
		}
		undone := s.undo(r.Context(), request.OperationID, request.Paths)
		if undone.Error != nil {
			return nil, undone.Error
		}
		return []control.Undone{undone}, nil
	})
	api.Handle(mux, "GET /recovery", func(r *http.Request) ([]control.Uncertain, error) { return s.recovery.Uncertain(r.Context(), "") })
	api.HandleBody(mux, "POST /recovery/{id}", func(r *http.Request, settlement control.Settlement) (api.Done, error) {
		return api.Done{}, s.settle(r.Context(), r.PathValue("id"), settlement.Resolution)
	})
}

func (s *Server) listTools(*http.Request) ([]control.Tool, error) {
	var tools []control.Tool
	for _, t := range s.catalog.All() {
		schema, err := json.Marshal(t.Schema)
		if err != nil {
			return nil, err
		}
		tools = append(tools, control.Tool{
			Name: t.Name, Domain: string(t.Domain), Risk: t.Risk, Core: t.Core, Description: t.Description, InputSchema: schema,
		})
	}
	return tools, nil
}

func (s *Server) callTool(r *http.Request, call control.Call) (control.Reply, error) {
	s.mu.Lock()
	open, stopping := s.ports.open, s.stopping
	s.mu.Unlock()
	if !open {
		return control.Reply{}, control.Errorf(control.Unavailable, "Deskhand is stopped").WithHint("Run `deskhand start`.")
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(stopping, cancel)()
	return s.gate.Call(ctx, gate.Caller{Client: access.CommandLine}, tool.Request{Tool: call.Tool, Args: call.Args}).Reply, nil
}

// undo takes an operation back, through the gate, as the user.
func (s *Server) undo(ctx context.Context, operationID string, paths []string) control.Undone {
	undone := control.Undone{OperationID: operationID}
	if steps, err := s.journal.Operation(ctx, operationID); err == nil {
		undone.Summary = journal.Summarize(steps)
	}
	args, err := json.Marshal(changes.UndoArgs{OperationID: operationID, Paths: paths})
	if err != nil {
		undone.Error = tool.Explain(err)
		return undone
	}
	reply := s.gate.Call(ctx, gate.Caller{Client: access.User}, tool.Request{Tool: changes.UndoTool, Args: args})
	if undone.Error = reply.Error; reply.OK {
		undone.UndoID = reply.OperationID
	}
	return undone
}

// undoSince takes back what agents did since a time, newest first. It leaves
// the user's own undos alone, so that doing it twice redoes nothing.
func (s *Server) undoSince(ctx context.Context, request control.UndoRequest) ([]control.Undone, error) {
	var steps []journal.Step
	inRange := map[string]bool{}
	if err := s.journal.Changes(ctx, request.Since, request.Client, func(step journal.Step) bool {
		if step.Changes = nil; !inRange[step.OperationID] {
			inRange[step.OperationID], steps = true, append(steps, step)
		}
		return true
	}); err != nil {
		return nil, err
	}
	undone := []control.Undone{}
	for _, step := range steps {
		// An undo of something in the range cancels out with it.
		if step.UndoneBy == "" && step.Client != access.User && !inRange[step.Undoes] {
			undone = append(undone, s.undo(ctx, step.OperationID, nil))
		}
	}
	return undone, nil
}

func (s *Server) settle(ctx context.Context, operationID string, resolution control.Resolution) error {
	if !slices.Contains([]control.Resolution{control.Happened, control.DidNotOccur, control.UndoIt}, resolution) {
		return control.Errorf(control.InvalidArgument, "the resolution must be done, not_done or undo, not %q", resolution)
	}
	steps, err := s.journal.Operation(ctx, operationID)
	if err != nil {
		return err
	}
	if _, err := recovery.Find(steps); err != nil {
		return err
	}
	state := journal.NotDone
	if resolution == control.Happened {
		state = journal.Done
	}
	if resolution == control.UndoIt {
		if failure := s.undo(ctx, operationID, nil).Error; failure != nil {
			return failure
		}
	}
	_, err = s.recovery.Settle(ctx, operationID, state)
	return err
}
