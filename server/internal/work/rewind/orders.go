package rewind

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/task"
)

// OfOperation is the order to undo one operation, with the calls that its script or loop made.
func (s *Service) OfOperation(ctx context.Context, client tool.Client, id string, hasPaths bool) (Order, error) {
	if strings.HasPrefix(id, "task_") {
		return Order{}, fault.Errorf(fault.InvalidArgument, "%.40q is a task, not an operation", id).
			WithHint("rewind_task, or `deskhand task rewind`, takes a task back.")
	}
	steps, err := s.Journal.OperationOf(ctx, client.Owner(), id)
	if err != nil {
		return Order{}, err
	}
	if err := requireUndoable(steps, client.User, hasPaths); err != nil {
		return Order{}, err
	}
	children, err := s.Journal.Children(ctx, id)
	if err != nil {
		return Order{}, err
	}
	order := Order{Steps: slices.DeleteFunc(slices.Clone(steps), hasNothingToUndo), IsWhole: journal.Calls(steps) == 1}
	if len(children) > 0 {
		if order, err = s.ofGroup(children, client.User); err != nil {
			return Order{}, err
		}
		if len(order.Steps) > 0 { // so that it counts as undone too
			order.Steps = append([]journal.Step{{OperationID: id, TaskID: order.Steps[0].TaskID}}, order.Steps...)
		}
	}
	order.What = journal.Summarize(steps)
	if len(order.Steps) == 0 {
		return Order{}, fault.Errorf(fault.NotFound, "%s changed no files that can be restored", id).
			WithHint("%s", undoneElsewhere[steps[0].Tool])
	}
	isKept := func(step journal.Step) bool { return step.Undoable }
	if !hasPaths && !slices.ContainsFunc(order.Steps, isKept) {
		return Order{}, fault.Errorf(fault.NotFound, "%s changed no files that can be restored", id).
			WithHint("%s", whyNotKept(order.Steps))
	}
	return order, nil
}

func whyNotKept(steps []journal.Step) string {
	isTrash := func(change fschange.Change) bool { return change.Trash }
	if slices.ContainsFunc(steps[len(steps)-1].Changes, isTrash) {
		return "It was too large to keep, and is in the system's trash."
	}
	return "What it destroyed is not kept."
}

// undoneElsewhere has the hint for each tool whose changes have a way back of their own.
var undoneElsewhere = map[string]string{
	"workflow_start":   "workflow_rollback takes a workflow's steps back.",
	"workflow_execute": "workflow_rollback takes a workflow's steps back.",
}

func hasNothingToUndo(step journal.Step) bool {
	return !step.HasChanges() || step.State != opstate.Done && step.State != opstate.Uncertain
}

func requireUndoable(steps []journal.Step, byUser, hasPaths bool) error {
	id := steps[0].OperationID
	for _, step := range steps {
		switch {
		case step.UndoneBy != "" && !hasPaths: // its undo may have left some files, which can still be named
			return fault.Errorf(fault.Conflict, "%s is already undone", id).
				WithHint("To make its changes again, undo %s.", step.UndoneBy)
		case step.State == opstate.Intent:
			return fault.Errorf(fault.Busy, "%s is still running", id)
		case step.State == opstate.Uncertain && !byUser:
			return fault.Errorf(fault.Uncertain, "%s was cut short, and only the user can undo it", id).
				WithHint("Call inspect_uncertain_operation.")
		}
	}
	return nil
}

// OfOperations is the order to undo several operations, all or none.
func (s *Service) OfOperations(ctx context.Context, client tool.Client, ids []string) (Order, error) {
	var steps []journal.Step
	for _, id := range ids {
		own, err := s.Journal.OperationOf(ctx, client.Owner(), id)
		if err != nil {
			return Order{}, err
		}
		children, err := s.Journal.Children(ctx, id)
		if err != nil {
			return Order{}, err
		}
		steps = append(append(steps, own...), children...)
	}
	slices.SortFunc(steps, func(a, b journal.Step) int { return cmp.Compare(a.Seq, b.Seq) })
	steps = slices.CompactFunc(steps, func(a, b journal.Step) bool { return a.Seq == b.Seq })
	order, err := s.ofGroup(standing(steps), client.User)
	order.What, order.IsWhole = tool.Counted(len(ids), "operation", "operations"), true
	return order, err
}

// standing leaves out what is undone already, and the undos that did so.
func standing(steps []journal.Step) []journal.Step {
	isAmong := map[string]bool{}
	for _, step := range steps {
		isAmong[step.OperationID] = true
	}
	isElsewhere := func(id string) bool { return !isAmong[id] }
	return slices.DeleteFunc(steps, func(step journal.Step) bool {
		undoesOnlyThese := len(step.Undoes) > 0 && !slices.ContainsFunc(step.Undoes, isElsewhere)
		return step.UndoneBy != "" || undoesOnlyThese
	})
}

// OfTask is the order to rewind a task to its start, or to just after one of its operations.
func (s *Service) OfTask(ctx context.Context, client tool.Client, t task.Task, to string) (Order, error) {
	steps, err := s.stepsOf(ctx, t)
	if err != nil {
		return Order{}, err
	}
	what := fmt.Sprintf("the task %q", cmp.Or(t.Title, titleOf(steps)))
	if to != "" {
		if steps, err = stepsAfter(steps, to); err != nil {
			return Order{}, err
		}
		what += " to " + to
	}
	order, err := s.ofGroup(steps, client.User)
	order.What, order.all = what, steps
	return order, err
}

// stepsAfter goes by where each operation began, since a job's changes are journalled when it ends.
func stepsAfter(steps []journal.Step, id string) ([]journal.Step, error) {
	at := slices.IndexFunc(steps, func(step journal.Step) bool { return step.OperationID == id })
	if at < 0 {
		return nil, fault.Errorf(fault.NotFound, "the task has no operation %.40q", id).
			WithHint("task_changes, or `deskhand task show`, lists its operations.")
	}
	stays := map[string]bool{}
	for _, step := range steps[:at+1] {
		stays[step.OperationID] = true
	}
	return slices.DeleteFunc(steps, func(step journal.Step) bool {
		return stays[step.OperationID] || step.ParentID == id
	}), nil
}

// ofGroup keeps the steps that have something to take back.
func (s *Service) ofGroup(steps []journal.Step, byUser bool) (order Order, _ error) {
	markCutShort(steps)
	isUncertain := map[string]bool{}
	for _, step := range steps {
		if step.State == opstate.Intent && (step.Runs || step.HasChanges()) {
			return order, fault.Errorf(fault.Busy, "%s is still running: %s", step.OperationID, step.Summary).
				WithHint("Try again when it has ended.")
		}
		id := step.OperationID
		isUncertain[id] = isUncertain[id] || step.State == opstate.Uncertain
		if jobID := s.runningJob(step); jobID != "" {
			order.Warnings = append(order.Warnings, fmt.Sprintf(
				"The job %s is still running, so what it changes is not taken back: %s.", jobID, step.Summary))
		}
	}
	for _, step := range steps {
		switch {
		case hasNothingToUndo(step):
			continue
		case isUncertain[step.OperationID] && !byUser:
			order.Warnings = append(order.Warnings,
				fmt.Sprintf("%s was cut short, and only the user can take it back.", step.OperationID))
			continue
		}
		order.Steps = append(order.Steps, step)
	}
	return order, nil
}
