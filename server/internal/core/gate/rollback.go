package gate

import (
	"context"
	"fmt"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
)

// abandon rolls back a step whose changes failed partway.
func (c *call) abandon(ctx context.Context, step *journal.Step, progress fschange.Progress, cause error) error {
	failure := *tool.Explain(cause)
	standing, err := c.rollBack(ctx, step, progress)
	switch {
	case err != nil:
		c.finish(ctx, step, opstate.Uncertain, "It failed: "+failure.Message, "Taking it back failed too: "+err.Error())
		c.OnUncertain()
		return fault.Errorf(fault.Uncertain, "%s; the changes before it could not be taken back: %v",
			failure.Message, err).
			WithHint("Call inspect_uncertain_operation with operation_id %q.", step.OperationID)
	case len(standing) > 0:
		c.finishWithError(ctx, step, opstate.Done, failure.Code)
		failure.Message += "; the changes before it were " + takenBackExcept(standing)
	default:
		c.finish(ctx, step, opstate.NotDone)
		failure.Message += "; nothing was changed"
	}
	return &failure
}

// takeBack rolls back a step whose Run failed after its changes were made, and
// says in the result what became of them.
func (c *call) takeBack(ctx context.Context, step *journal.Step, result *tool.Result) opstate.State {
	state := opstate.Done
	var outcome string
	switch standing, err := c.rollBackUntouched(ctx, step); {
	case err != nil:
		outcome = fmt.Sprintf("NOT taken back: %v", err)
	case len(standing) > 0:
		outcome = takenBackExcept(standing)
	default:
		state, outcome = opstate.Failed, "taken back"
	}
	if result.Summary == "" {
		result.Warnings = append(result.Warnings, "The edits were "+outcome+".")
	} else {
		result.Summary += "; the edits were " + outcome
	}
	return state
}

// rollBackUntouched takes back all of a step's changes, or none if someone has
// built on them: half of a refactoring would suit nobody.
func (c *call) rollBackUntouched(ctx context.Context, step *journal.Step) (standing []fschange.Change, _ error) {
	unlock, err := c.locks.acquire(context.WithoutCancel(ctx), fschange.Paths(step.Changes))
	if err != nil {
		return nil, err
	}
	defer unlock()
	progress := fschange.Survey(step.Changes, step.OperationID)
	if len(progress.Foreign) > 0 {
		return nil, fmt.Errorf("something else has changed %s since", fschange.List(progress.Foreign))
	}
	return c.rollBack(ctx, step, progress)
}

// rollBack leaves in the step only the changes that stand, if any do.
func (c *call) rollBack(
	ctx context.Context,
	step *journal.Step,
	progress fschange.Progress,
) ([]fschange.Change, error) {
	standing, err := c.UndoStore.Rollback(ctx, step.Changes, progress, step.OperationID)
	if err != nil || len(standing) == 0 {
		return nil, err
	}
	return standing, c.Journal.Narrow(context.WithoutCancel(ctx), step, standing)
}

func takenBackExcept(standing []fschange.Change) string {
	return fmt.Sprintf("taken back, except in %s, which another program has changed since",
		fschange.List(fschange.Paths(standing)))
}
