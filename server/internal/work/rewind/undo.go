package rewind

import (
	"cmp"
	"context"
	"os"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/state/reversal"
)

const undoTool = "undo_operation"

// Undo takes back, as the user, one operation or all since a time.
func (s *Service) Undo(ctx context.Context, request control.UndoRequest) ([]control.Undone, error) {
	byID := request.OperationID != ""
	byTime := !request.Since.IsZero()
	isNarrowed := request.Client != "" || request.Workspace != "" || request.Listed != nil
	switch {
	case byID == byTime:
		return nil, fault.Errorf(fault.InvalidArgument, "name either an operation or a time to undo since")
	case byTime && len(request.Paths) > 0, byID && isNarrowed:
		return nil, fault.Errorf(fault.InvalidArgument,
			"paths go with an operation, and a client, a workspace or a list with a time")
	case byTime:
		return s.undoSince(ctx, request)
	}
	undone, err := s.undoOne(ctx, request)
	if err != nil {
		return nil, err
	}
	return []control.Undone{undone}, nil
}

func (s *Service) undoOne(ctx context.Context, request control.UndoRequest) (control.Undone, error) {
	order, err := s.OfOperation(ctx, user, request.OperationID, len(request.Paths) > 0)
	if err != nil {
		return control.Undone{}, err
	}
	undone := entryOf(order.Steps)
	undone.OperationID, undone.Summary = request.OperationID, order.What
	if request.DryRun {
		rewind, err := s.dryRun(ctx, order, request.Paths)
		if err != nil {
			return undone, err
		}
		undone.Files, undone.Warnings, undone.Error = rewind.Files, rewind.Notes, rewind.Refusal()
		return undone, nil
	}
	rewind, id, err := s.carryOut(ctx, undoTool, "Undo: "+order.What, order, request.Paths, anyPlan)
	if err != nil {
		return undone, err
	}
	undone.Changes, undone.UndoID, undone.Warnings = nil, id, rewind.Warnings()
	return undone, nil
}

// entryOf lists what the steps of one operation did.
func entryOf(steps []journal.Step) control.Undone {
	entry := control.Undone{OperationID: steps[0].OperationID, Summary: journal.Summarize(steps)}
	for _, step := range steps {
		entry.WhileRan = entry.WhileRan || step.Source == journal.WhileRun || step.Source == journal.WhileJobRan
		for _, file := range reversal.Foresee(step, false) {
			entry.Changes = append(entry.Changes, file.Change)
		}
	}
	return entry
}

// undoSince takes back what agents did since a time. Its entries are newest first, and share one plan.
func (s *Service) undoSince(ctx context.Context, request control.UndoRequest) ([]control.Undone, error) {
	steps, err := s.stepsSince(ctx, request)
	if err != nil {
		return nil, err
	}
	entries := entriesOf(steps)
	for _, entry := range entries {
		if listed, isListed := request.Listed[entry.OperationID]; isListed && listed != len(entry.Changes) {
			return nil, fault.Errorf(fault.Conflict, "%s has changed more files since they were listed",
				entry.OperationID).
				WithHint("Nothing was undone. Look at the list again.")
		}
	}
	if len(entries) == 0 {
		return entries, nil
	}
	order, err := s.ofGroup(steps, true)
	if err != nil {
		return nil, err
	}
	order.What = tool.Counted(len(entries), "operation", "operations") + " since " +
		request.Since.Local().Format("2 Jan 15:04")
	rewind, err := s.dryRun(ctx, order, nil)
	var undoID string
	if err == nil && !request.DryRun && rewind.Refusal() == nil {
		rewind, undoID, err = s.carryOut(ctx, undoTool, "Undo "+order.What, order, nil, anyPlan)
	}
	if err != nil {
		return nil, err
	}
	shareOut(entries, rewind, undoID, request.DryRun)
	return entries, nil
}

// stepsSince leaves the user's own undos alone, so that doing it twice redoes nothing.
func (s *Service) stepsSince(ctx context.Context, request control.UndoRequest) (steps []journal.Step, err error) {
	var folder string
	var within reversal.Choice
	if request.Workspace != "" {
		if folder, err = fspath.ResolveTyped(request.Workspace); err != nil {
			return nil, fault.Errorf(fault.InvalidArgument, "%v", err)
		}
		within = reversal.NewChoice([]string{folder})
	}
	err = s.Journal.Changes(ctx, request.Since, request.Client, func(step journal.Step) bool {
		_, isListed := request.Listed[step.OperationID]
		step = within.Select(step)
		if step.Client != access.User && step.HasChanges() && (isListed || request.Listed == nil) {
			steps = append(steps, step)
		}
		return true
	})
	if _, missing := os.Stat(folder); folder != "" && missing != nil && len(steps) == 0 && err == nil {
		return nil, fault.Errorf(fault.NotFound, "there is no folder %s", folder)
	}
	slices.Reverse(steps)
	return standing(steps), err
}

func entriesOf(oldestFirst []journal.Step) []control.Undone {
	entries := []control.Undone{}
	for _, steps := range slices.Backward(byOperation(oldestFirst)) {
		entries = append(entries, entryOf(steps))
	}
	return entries
}

// shareOut gives each file of a rewind to the oldest operation that changed it, and the notes to the first entry.
func shareOut(entries []control.Undone, rewind *Rewind, undoID string, isDryRun bool) {
	filesOf := map[string][]control.ChangedFile{}
	for _, file := range rewind.Files {
		id := cmp.Or(file.OperationID, entries[0].OperationID)
		filesOf[id] = append(filesOf[id], file)
	}
	for i := range entries {
		entry := &entries[i]
		own := Rewind{Reversal: reversal.Reversal{Files: filesOf[entry.OperationID]}}
		entry.Error = own.Refusal()
		if entry.Error != nil && entry.Error.Code == fault.Conflict {
			entry.Error.Hint = "Undo the later changes first."
		}
		if entry.Error == nil && !isDryRun {
			entry.Warnings = own.Warnings()
		}
		if entry.Error == nil && rewind.Partial[entry.OperationID] && len(own.Files) == 0 && !isDryRun {
			entry.Warnings = []string{"Some of it is left, with a file that an earlier operation changed too."}
		}
		if isDryRun {
			entry.Files = own.Files
		} else {
			entry.Changes, entry.UndoID = nil, undoID
		}
	}
	entries[0].Warnings = append(entries[0].Warnings, rewind.Notes...)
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
		if _, err := s.undoOne(ctx, control.UndoRequest{OperationID: operationID}); err != nil {
			return err
		}
	}
	_, err = s.Recovery.Settle(ctx, operationID, state)
	return err
}
