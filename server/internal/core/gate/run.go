package gate

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/undo"
)

// longestCommand is how many characters of a command the journal keeps.
const longestCommand = 2000

// carryOut runs a plan that is allowed.
func (c *call) carryOut(ctx context.Context, p *prepared) (*tool.Result, error) {
	switch {
	case p.err != nil:
		return nil, p.err
	case p.batch != nil:
		return c.runBatch(ctx, p), nil
	case p.mutates():
		return c.mutate(ctx, p)
	case p.dryRun: // even a read may open a page or end a session
		return p.dryRunResult(), nil
	}
	return p.plan.Run(ctx, "")
}

// mutate runs a plan as a step of the call's operation.
func (c *call) mutate(ctx context.Context, p *prepared) (*tool.Result, error) {
	p, step, err := c.changeFiles(ctx, p)
	if err != nil {
		return nil, err
	}
	result := new(tool.Result)
	state := opstate.Done
	err = c.recovering(func() (err error) {
		result, err = p.plan.Run(ctx, step.OperationID)
		return err
	})
	if err != nil {
		result = failed(err)
		state = opstate.Failed
	}
	if len(result.Errors) > 0 && len(step.Changes) > 0 {
		state = c.takeBack(ctx, step, result)
	}
	if !p.whollyUndoable() {
		_, note := p.ownReversibility()
		result.Warnings = append(result.Warnings, note)
	}
	switch {
	case result.Settle != nil:
		var notDone atomic.Bool
		result.Settle(func(state opstate.State) {
			notDone.Store(state == opstate.NotDone)
			c.finish(ctx, step, state)
			if state == opstate.Uncertain {
				c.OnUncertain()
			}
		})
		if !notDone.Load() { // or not settled yet
			c.mayHaveActed.Store(true)
		}
	case len(result.Errors) > 0:
		c.finishWithError(ctx, step, state, result.Errors[0].Code)
	default:
		c.finish(ctx, step, state)
	}
	return result, nil
}

// changeFiles journals a plan's intent and makes its changes, under the locks
// of their paths. It returns the plan that it did so for.
func (c *call) changeFiles(ctx context.Context, p *prepared) (*prepared, *journal.Step, error) {
	held := fschange.Paths(p.plan.Changes)
	unlock, err := c.locks.acquire(ctx, held)
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	changes, err := recheck(p.plan.Changes)
	if fault.CodeOf(err) == fault.StaleFile && !c.shown {
		// Another call got in first. Planning again, now that none can, keeps
		// both edits.
		c.memory.Close()
		p = c.planOne(ctx, p.request)
		c.fitToStore(ctx, p)
		needsOtherLocks := p.plan != nil && !covers(held, fschange.Paths(p.plan.Changes))
		if p.decide().Outcome != policy.Allow || needsOtherLocks {
			return nil, nil, errReplan
		}
		if p.err != nil {
			return nil, nil, p.err
		}
		changes, err = recheck(p.plan.Changes)
	}
	if err != nil {
		return nil, nil, err
	}
	step, flushed, err := c.begin(ctx, p, changes)
	if err != nil {
		return nil, nil, err
	}
	for _, change := range changes {
		if !change.Removes() && c.rules.Paths().RunsByItself(change.Path) {
			c.OnAutoRun(change.Path, cmp.Or(change.After.SHA256, change.After.Target))
		}
	}
	// Once begun, changes are finished even if the time is up; only the user
	// or the client stops them.
	untimed, stop := withoutDeadline(ctx)
	defer stop()
	if progress, err := fschange.Apply(untimed, changes, step.OperationID, flushed); err != nil {
		return nil, nil, c.abandon(ctx, step, progress, err)
	}
	return p, step, nil
}

// recheck returns changes that still fit the disk.
func recheck(changes []fschange.Change) ([]fschange.Change, error) {
	changes = fschange.WithoutExistingFolders(changes)
	stale, err := fschange.Stale(changes)
	if err == nil && len(stale) > 0 {
		err = fault.Errorf(fault.StaleFile, "%s changed after the call was planned, so nothing was changed", stale[0]).
			WithHint("Look at it again, then repeat the call.")
	}
	return changes, err
}

// begin stores the before-images and journals the intent. flushed waits until they are on disk.
func (c *call) begin(
	ctx context.Context,
	p *prepared,
	changes []fschange.Change,
) (_ *journal.Step, flushed func() error, _ error) {
	step := &journal.Step{
		OperationID: c.record.OperationID,
		Client:      c.caller.Client,
		Tool:        p.request.Tool,
		Summary:     c.Activity.Redact(p.plan.Summary),
		CallKey:     p.repeatKey(),
		Runs:        p.runs(),
		Changes:     changes,
		Evidence:    p.plan.Evidence,
		ParentID:    c.subcall.ParentID,
		Command:     c.Activity.Redact(control.Clip(p.plan.Preview.Command, longestCommand)),
		Stays:       p.stays(),
		Undoable:    p.undoable(changes),
	}
	if step.OperationID == "" {
		step.OperationID = cmp.Or(c.subcall.OperationID, store.NewID("op"))
	}
	if back := p.plan.TakesBack; back != nil {
		step.Undoes, step.Git = back.Undoes, back.Git
	}
	var images []undo.Image
	if step.Undoable {
		images = append(undo.Of(changes), undo.Written(changes)...)
	}
	err := c.joinTask(ctx, p, step)
	if err == nil {
		err = c.UndoStore.KeepWith(ctx, images, func(recordImages func(*sql.Tx) error) (err error) {
			flushed, err = c.Journal.Begin(ctx, step, recordImages)
			return err
		})
	}
	if errors.Is(err, fschange.ErrSourceChanged) || errors.Is(err, fs.ErrNotExist) && len(images) > 0 {
		if _, stale := recheck(changes); stale != nil {
			return nil, nil, stale
		}
	}
	if err != nil {
		failure := *tool.Explain(err)
		if failure.Code == fault.Internal {
			failure.Code = fault.Unavailable
		}
		failure.Message = "nothing was changed, since it could not be journalled for undo: " + failure.Message
		return nil, nil, &failure
	}
	c.record.OperationID = step.OperationID
	return step, flushed, nil
}

func (c *call) finish(ctx context.Context, step *journal.Step, state opstate.State, findings ...string) {
	if state != opstate.NotDone {
		c.mayHaveActed.Store(true)
	}
	if step.Runs || slices.ContainsFunc(step.Changes, fschange.Change.MayPlaceLinks) {
		c.OnRelink()
	}
	if err := c.Journal.Finish(ctx, step, state, findings...); err != nil {
		c.Log.Error("an outcome is not journalled yet", "operation", step.OperationID, "error", err)
	}
}

// finishWithError is finish for a step whose caller is told of an error.
func (c *call) finishWithError(ctx context.Context, step *journal.Step, state opstate.State, code fault.Code) {
	step.Basis = journal.ErrorReported
	c.finish(ctx, step, state, "It reported the error "+string(code))
}

// refuseRepeat stops a call that repeats one whose outcome a crash left uncertain.
func (c *call) refuseRepeat(ctx context.Context, p *prepared) error {
	for _, part := range p.parts() {
		if part.tool == nil || part.tool.Risk == control.Read {
			continue
		}
		earlier, err := c.Journal.UncertainTwin(ctx, part.repeatKey())
		if err != nil {
			return err
		}
		if earlier != "" {
			return fault.Errorf(fault.Uncertain,
				"this same call was cut short earlier, as operation %s, and may already have taken effect", earlier).
				WithHint(
					"Call inspect_uncertain_operation with operation_id %q. It can run again once that is settled.",
					earlier)
		}
	}
	return nil
}

// withoutDeadline returns a context that ends only if ctx is cancelled.
func withoutDeadline(ctx context.Context) (context.Context, func()) {
	untimed, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})
	return untimed, func() { stop(); cancel() }
}
