package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/awake"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/task"
)

// The statuses of an iteration, beside Blocked.
const (
	running  = "running"
	done     = "done"
	notDone  = "not_done"
	failed   = "failed"
	cutShort = "cut_short"
)

const (
	// failuresInARow of the agent itself end a run: it is not logged in, or cannot reach its model.
	failuresInARow = 3
	awakeReason    = "A coding agent is at work"
)

// run is a loop at work. Its own goroutine alone uses the record.
type run struct {
	*Service
	*record
	stop context.CancelCauseFunc
	gone chan struct{}
	// releaseAwake gives up keeping the computer awake.
	releaseAwake func()
}

// ending is why a run ends.
type ending struct {
	state  control.LoopState
	detail string
}

func (e ending) Error() string { return e.detail }

func (r *run) runToEnd(ctx context.Context) {
	r.releaseAwake = awake.Hold(awakeReason)
	defer func() { r.releaseAwake() }()
	go r.watchRights(ctx, r.Client)
	var err error
	for err == nil {
		err = r.advance(ctx)
	}
	end, known := errors.AsType[ending](cmp.Or(context.Cause(ctx), err))
	if !known {
		end = ending{control.LoopFailed, err.Error()}
	}
	r.finish(context.WithoutCancel(ctx), end)
}

// watchRights ends the agent in the middle of its turn, which the gate alone would let it finish.
func (r *run) watchRights(ctx context.Context, client string) {
	ticks := time.Tick(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if err := r.Permitted(client); err != nil {
			r.stop(ending{control.LoopStopped, err.Error()})
		}
	}
}

// advance does one round: the agent's turn if one has begun, then the
// verification, then the choice of the next. After a crash it is simply done
// again, and finds the jobs that it had started.
func (r *run) advance(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	current := r.current()
	if current != nil {
		if err := r.takeTurn(ctx, current); err != nil {
			return err
		}
	}
	if err := r.saveStatus("verifying"); err != nil {
		return err
	}
	checks, failures, err := verify(r.ProjectDir, r.Work.Commands, r.roundPerformer(ctx))
	if err != nil {
		return err
	}
	met := r.assess(context.WithoutCancel(ctx), checks, failures)
	switch {
	case met && r.Verified:
		return ending{control.LoopCompleted, "every item is done, and the verification commands pass"}
	case met:
		return ending{control.LoopCompleted, "every item is ticked or has changed files"}
	case r.keepsFailing():
		return ending{
			control.LoopFailed,
			fmt.Sprintf("the agent failed %d times in a row: %s", failuresInARow, current.Findings[0]),
		}
	case r.Iteration >= r.MaxIterations:
		return ending{
			control.LoopLimitReached,
			"it reached its limit of " + tool.Counted(r.MaxIterations, "iteration", "iterations"),
		}
	case r.secondsLeft() <= 0:
		return r.outOfTime()
	}
	r.beginIteration()
	return r.saveStatus("about to start")
}

// current is the iteration that has begun and not ended, if there is one.
func (r *run) current() *control.LoopIteration {
	last := len(r.Iterations) - 1
	if last >= 0 && slices.Contains([]string{running, Blocked}, r.Iterations[last].Status) {
		return &r.Iterations[last]
	}
	return nil
}

func (r *run) lastTurn() *turn { return &r.Work.Turns[len(r.Work.Turns)-1] }

func (r *run) keepsFailing() bool {
	turns := r.Work.Turns
	return len(turns) >= failuresInARow &&
		!slices.ContainsFunc(turns[len(turns)-failuresInARow:], func(t turn) bool { return t.Completed })
}

func (r *run) secondsLeft() int { return int(math.Ceil(time.Until(r.Work.Deadline).Seconds())) }

func (r *run) outOfTime() ending {
	return ending{control.LoopLimitReached, "it reached its time limit of " + Span(r.MaxRuntimeSec)}
}

// saveStatus saves the run, with what it is doing.
func (r *run) saveStatus(doing string) error {
	r.State, r.Detail = control.LoopInitializing, doing+" the project as it is"
	if current := r.current(); current != nil {
		r.State, r.Detail = control.LoopRunning, doing+": "+current.Item
		if current.Status == Blocked {
			r.State = control.LoopPaused
		}
	}
	return r.save(r.record)
}

// beginIteration chooses the smallest of the open items that have had the fewest turns.
func (r *run) beginIteration() {
	attempts := map[int]int{}
	for _, t := range r.Work.Turns {
		attempts[t.Item]++
	}
	items := r.Work.Goal.Items
	comesBefore := func(a, b int) bool {
		if attempts[a] != attempts[b] {
			return attempts[a] < attempts[b]
		}
		return len(items[a].fullText()) < len(items[b].fullText())
	}
	next, text := -1, mendingItem
	for i, item := range r.Checklist {
		if !item.Done && (next < 0 || comesBefore(i, next)) {
			next, text = i, item.Text
		}
	}
	r.Iteration++
	r.Iterations = append(r.Iterations, control.LoopIteration{
		Number:      r.Iteration,
		Item:        text,
		Status:      running,
		OperationID: store.NewID("op"),
	})
	r.Work.Turns = append(r.Work.Turns, turn{Item: next})
	r.Work.Round = newOperations(len(r.Work.Commands))
}

func (r *run) subcall() tool.Subcall {
	return tool.Subcall{
		Client: r.Client, Request: tool.Request{Ceiling: r.Work.Ceiling}, Origin: "the coding loop " + r.ID,
		Approved: r.Work.Approved, Barred: r.Work.Barred, NeverExpires: true,
		ParentID: r.OperationID, TaskID: task.IDFor(r.ID), TaskTitle: "Work through " + filepath.Base(r.GoalFile),
	}
}

// perform starts an operation's job, unless it has been, and waits for its
// end. The job's own timeout keeps the time limit, even if Deskhand dies.
func (r *run) perform(
	ctx context.Context,
	operationID string,
	request func(timeoutSec int) tool.Request,
) (tool.Outcome, job.Record, error) {
	subcall := r.subcall()
	left := r.secondsLeft()
	_, begun := r.Runner.Jobs.OfOperation(operationID)
	if !begun && left <= 0 {
		return tool.Outcome{}, job.Record{}, r.outOfTime()
	}
	subcall.OperationID = operationID
	subcall.Asking = func(waiting bool) { // what the start did not cover, as after a change of workspaces
		r.State = control.LoopRunning
		if waiting {
			r.State = control.LoopPaused
		}
		_ = r.save(r.record) // the state is only shown, and nothing depends on it
	}
	outcome, ended, err := r.runJob(ctx, subcall, request(left))
	switch {
	case fault.CodeOf(err) == fault.Denied:
		err = ending{control.LoopStopped, err.Error()}
	case ended.Status == control.JobTimedOut:
		err = r.outOfTime()
	case ended.Status == control.JobCancelled:
		err = ending{control.LoopStopped, "its job " + ended.ID + " was cancelled"}
	}
	return outcome, ended, err
}

// finish leaves no job running, and writes the report.
func (r *run) finish(ctx context.Context, end ending) {
	current := r.current()
	if current != nil {
		r.Runner.Jobs.CancelOperations(ctx, current.OperationID)
	}
	r.Runner.Jobs.CancelOperations(ctx, r.Work.Round...)
	if current != nil {
		if ended, found := r.Runner.Jobs.OfOperation(current.OperationID); found {
			r.noteChanges(ctx, current, ended)
			if !ended.Status.Active() {
				if result, err := r.Runner.Conclude(ctx, ended.ID); err == nil {
					r.noteAnswer(current, result.Outcome())
				}
			}
		} else {
			current.OperationID = ""
		}
		if current.Status == running {
			current.Status, r.Verified = cutShort, false
		}
	}
	if len(r.Work.Commands) == 0 {
		end.detail = strings.TrimSuffix(end.detail, ".") + "; " + NothingVerified
	}
	r.State = end.state
	r.Detail = activity.Redact(end.detail)
	r.EndedAt = now()
	r.Work = nil
	r.Report = Report(r.Loop)
	if err := r.save(r.record); err != nil {
		r.Log.Error("a coding loop's end could not be stored", "run", r.ID, "error", err)
	}
	r.Log.Info("a coding loop has ended", "run", r.ID, "state", r.State, "iterations", r.Iteration)
}
