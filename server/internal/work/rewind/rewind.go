// Package rewind takes operations back at the user's word: one, or all since a time.
package rewind

import (
	"context"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/state/undo"
)

// Service is safe for concurrent use. All members are required.
type Service struct {
	Gate     *gate.Gate
	Journal  *journal.Journal
	Recovery *recovery.Service
	// UndoCall is the call of the tool that takes an operation back, at some paths or at all.
	UndoCall func(operationID string, paths []string) tool.Request
}

// Undo takes back what a request names. The failure of one operation among several is in its entry.
func (s *Service) Undo(ctx context.Context, request control.UndoRequest) ([]control.Undone, error) {
	byOperation := request.OperationID != ""
	byTime := !request.Since.IsZero()
	switch {
	case byOperation == byTime:
		return nil, fault.Errorf(fault.InvalidArgument, "name either an operation or a time to undo since")
	case byTime && len(request.Paths) > 0, byOperation && (request.Client != "" || request.Listed != nil):
		return nil, fault.Errorf(fault.InvalidArgument,
			"paths go with an operation, and a client or a list with a time")
	case byTime:
		return s.undoSince(ctx, request)
	}
	undone := s.undoOne(ctx, request)
	if undone.Error != nil {
		return nil, undone.Error
	}
	return []control.Undone{undone}, nil
}

// undoOne takes an operation back, through the gate, as the user.
func (s *Service) undoOne(ctx context.Context, request control.UndoRequest) control.Undone {
	undone := control.Undone{OperationID: request.OperationID}
	steps, err := s.Journal.Operation(ctx, request.OperationID)
	if err != nil {
		undone.Error = tool.Explain(err)
		return undone
	}
	undone.Summary = journal.Summarize(steps)
	for _, step := range steps {
		undone.WhileRan = undone.WhileRan || step.Source != journal.Planned
	}
	if request.DryRun {
		return foreseeUndo(undone, steps, request.Paths)
	}
	if listed, ok := request.Listed[request.OperationID]; ok && listed != len(foreseeUndo(undone, steps, nil).Changes) {
		undone.Error = fault.Errorf(fault.Conflict, "it has changed more files since they were listed")
		return undone
	}
	reply := s.Gate.Call(ctx, gate.Caller{Client: access.User}, s.UndoCall(request.OperationID, request.Paths))
	undone.Error = reply.Error
	if reply.OK {
		undone.UndoID, undone.Warnings = reply.OperationID, reply.Warnings
	}
	return undone
}

// foreseeUndo lists what an operation did, and what undoing it at some paths, or at all, will do.
func foreseeUndo(undone control.Undone, steps []journal.Step, paths []string) control.Undone {
	for _, step := range steps {
		if step.State != opstate.Done {
			continue
		}
		if len(paths) > 0 {
			step.Changes = undo.Select(step.Changes, paths)
		}
		for _, file := range undo.Foresee(step.Changes, len(paths) > 0) {
			if len(paths) == 0 && !step.Undoable {
				file.Undo, file.UndoLine = control.UndoLeaves, "leave "+file.Path+" (Deskhand has no copy)"
			} else if len(paths) == 0 && step.Source == journal.WhileJobRan {
				file.Undo, file.UndoLine = control.UndoLeaves, "leave "+file.Path+
					" (changed while a job ran; name it to take it back)"
			}
			undone.Changes = append(undone.Changes, file.Change)
			undone.Files = append(undone.Files, file)
		}
	}
	return undone
}

// undoSince takes back what agents did since a time, newest first. It leaves
// the user's own undos alone, so that doing it twice redoes nothing.
func (s *Service) undoSince(ctx context.Context, request control.UndoRequest) ([]control.Undone, error) {
	var steps []journal.Step
	inRange := map[string]bool{}
	if err := s.Journal.Changes(ctx, request.Since, request.Client, func(step journal.Step) bool {
		_, isListed := request.Listed[step.OperationID]
		step.Changes = nil
		if !inRange[step.OperationID] && (isListed || request.Listed == nil) {
			inRange[step.OperationID] = true
			steps = append(steps, step)
		}
		return true
	}); err != nil {
		return nil, err
	}
	undone := []control.Undone{}
	for _, step := range steps {
		// An undo of something in the range cancels out with it.
		if step.UndoneBy == "" && step.Client != access.User && !inRange[step.Undoes] {
			undone = append(undone,
				s.undoOne(ctx, control.UndoRequest{
					OperationID: step.OperationID,
					DryRun:      request.DryRun,
					Listed:      request.Listed,
				}))
		}
	}
	return undone, nil
}

// Settle records the user's word on an uncertain operation, and undoes it if they ask.
func (s *Service) Settle(ctx context.Context, operationID string, resolution control.Resolution) error {
	if !slices.Contains([]control.Resolution{control.Happened, control.DidNotOccur, control.UndoIt}, resolution) {
		return fault.Errorf(fault.InvalidArgument, "the resolution must be done, not_done or undo, not %q", resolution)
	}
	steps, err := s.Journal.Operation(ctx, operationID)
	if err != nil {
		return err
	}
	if _, err := recovery.Find(steps); err != nil {
		return err
	}
	state := opstate.NotDone
	if resolution == control.Happened {
		state = opstate.Done
	}
	if resolution == control.UndoIt {
		if failure := s.undoOne(ctx, control.UndoRequest{OperationID: operationID}).Error; failure != nil {
			return failure
		}
	}
	_, err = s.Recovery.Settle(ctx, operationID, state)
	return err
}
