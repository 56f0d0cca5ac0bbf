package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"deskhand/server/backoff"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/store"
	tasks "deskhand/server/internal/state/task"
)

// maxData is the most of a reply's data that later steps can use.
const maxData = 256 << 10

// task is a call to make for a step.
type task struct {
	slot slot
	step *Step
	Call
	check *Check // if it is one
	// also are the slots of the other steps that its rewind takes back.
	also []slot
}

var retryPauses = backoff.Doubling{First: 250 * time.Millisecond, Longest: 30 * time.Second}

// permanentFailures are the failures that another try would only repeat.
var permanentFailures = []fault.Code{
	fault.Denied, fault.InvalidArgument, fault.Cancelled, fault.Uncertain, fault.TooLarge,
}

// perform makes a call, unless it has been made, and reports whether it succeeded.
func (e *executor) perform(t task) bool {
	for tries := 0; ; tries++ {
		a, resumed := e.begin(t)
		if a == nil || a.is(control.WorkflowCompleted) {
			return a != nil
		}
		var outcome tool.Outcome
		if resumed {
			outcome = e.resumeCall(t, a)
		} else {
			outcome = e.call(t, a)
		}
		var retry bool
		e.locked(func(*workflow) {
			failed := e.conclude(t, a, outcome)
			mayRepeat := t.Tool != "" && outcome.Repeatable && tries < t.step.MaxRetries
			retry = failed && mayRepeat && !slices.Contains(permanentFailures, a.Error.Code)
			if a.Error != nil && !retry {
				e.fail(t.slot.String(), a.Error)
			}
		})
		switch {
		case a.is(control.WorkflowQueued):
			tries--
		case !retry:
			return a.is(control.WorkflowCompleted)
		default:
			select {
			case <-time.After(retryPauses.Pause(tries)):
			case <-e.halted.Done():
			}
		}
	}
}

// begin records a new attempt, unless there is one that is done or under way.
// It gives none if the workflow is halted.
func (e *executor) begin(t task) (_ *attempt, resumed bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	w := e.w
	last := w.latest[t.slot]
	if last.is(control.WorkflowCompleted) || last.is(control.WorkflowExecuting) {
		return last, true
	}
	if e.halted.Err() != nil {
		return nil, false
	}
	a := &attempt{
		Seq:         len(w.attempts) + 1,
		Slot:        t.slot,
		Tool:        t.Tool,
		State:       control.WorkflowExecuting,
		OperationID: store.NewID("op"),
		StartedAt:   time.Now(),
	}
	w.add(a)
	if err := e.saveProgress(a.write); err != nil {
		a.State, a.OperationID = control.WorkflowQueued, ""
		_ = e.save(w, a.write) // both are stored once they can be
		e.fail(t.slot.String(), err)
		return nil, false
	}
	return a, false
}

func (w *workflow) subcall() tool.Subcall {
	return tool.Subcall{
		Client:       w.Client,
		Request:      tool.Request{Ceiling: w.Ceiling, CeilingOf: w.CeilingOf},
		Origin:       fmt.Sprintf("the workflow %q", w.Name),
		Barred:       slices.Concat(Barred, w.Barred),
		NeverExpires: true,
		TaskID:       tasks.IDFor(w.ID),
		TaskTitle:    w.Name,
	}
}

// call sends an attempt through the gate, and waits for the job that it may become.
func (e *executor) call(t task, a *attempt) tool.Outcome {
	var subcall tool.Subcall
	var own tool.Outcome
	var err error
	e.locked(func(w *workflow) {
		subcall = w.subcall()
		subcall.Tool = t.Tool
		subcall.OperationID = a.OperationID
		for _, covered := range append([]slot{t.slot}, t.also...) {
			subcall.Approved = append(subcall.Approved, w.Approved[covered.key()]...)
		}
		if t.Tool == "" {
			own, err = w.replyOf(t.step.Name)
		} else {
			subcall.Args, err = substitute(t.Args, nil, w.value, 0)
		}
	})
	own.OperationID, own.Repeatable = "", true
	if err != nil {
		own.Error = tool.Explain(err)
	}
	if t.Tool == "" || err != nil {
		return own
	}

	clock := startClock(e.cancelled, t.step.TimeoutSec, a.StartedAt)
	defer clock.stop()
	outOfTime, cutShort := context.WithCancel(e.outOfTime)
	defer cutShort()
	// While the user is asked, a halt cuts the call short, which withdraws the question.
	stopWatchingHalt := func() bool { return false }
	subcall.CutShort = outOfTime.Done()
	subcall.Asking = func(asking bool) {
		e.locked(func(*workflow) {
			if !a.is(control.WorkflowExecuting) || e.w.executor != e {
				return // a script that was left in the background
			}
			stopWatchingHalt()
			a.asking = asking
			a.StartedAt = time.Now()
			if asking {
				stopWatchingHalt = context.AfterFunc(e.halted, cutShort)
			}
			clock.set(!asking, a.StartedAt)
			_ = e.saveProgress(a.write) // the attempt is stored already
		})
	}
	outcome := e.Gate.Run(clock.ctx, subcall)
	record, found := e.Runner.Jobs.OfOperation(a.OperationID)
	if found && record.Listed {
		outcome.JobID = record.ID
	}
	if outcome.JobID != "" && outcome.Error == nil && !t.leavesJob() {
		onlyReads := outcome.OperationID == ""
		if onlyReads {
			e.locked(func(*workflow) { a.OperationID = "" })
		}
		outcome = e.awaitJob(clock.ctx, a, outcome.JobID)
		outcome.Repeatable = onlyReads
	}
	failure := outcome.Error
	if failure != nil && outcome.Repeatable && failure.Code == fault.Timeout && outOfTime.Err() != nil {
		outcome.Error = errNotMade
	}
	return clock.explain(outcome)
}

func (t task) leavesJob() bool { return t.step.Background && t.slot == slot{Step: t.step.Name} }

// These mark a call that has no outcome yet: it is to be made again, or its job to be waited for again.
var (
	errNotMade      = fault.Errorf(fault.Cancelled, "the call was not made")
	errStillRunning = fault.Errorf(fault.Cancelled, "the call goes on as a job")
)

// awaitJob gives the reply of a call that went on as a job. If ctx ends, so does the job.
func (e *executor) awaitJob(ctx context.Context, a *attempt, id string) tool.Outcome {
	e.locked(func(*workflow) {
		a.JobID = id
		_ = e.saveProgress(a.write) // the operation leads to the job too
	})
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	unregister := context.AfterFunc(e.outOfTime, stop)
	defer unregister()
	result, err := e.Runner.Conclude(waiting, id)
	if err != nil && ctx.Err() != nil {
		_, err = e.Runner.Jobs.Cancel(context.WithoutCancel(ctx), id)
		if err == nil {
			result, err = e.Runner.Conclude(e.outOfTime, id)
		}
	}
	switch {
	case err != nil && e.outOfTime.Err() != nil:
		return tool.Outcome{Error: errStillRunning}
	case err != nil:
		return tool.Outcome{Error: fault.Errorf(fault.Uncertain, "its job %s cannot be read: %v", id, err)}
	}
	return result.Outcome()
}

// conclude records how an attempt went, and reports whether it failed. The lock is held.
func (e *executor) conclude(t task, a *attempt, outcome tool.Outcome) (failed bool) {
	if outcome.Error == errStillRunning {
		e.halt()
		return false
	}
	a.Summary = tool.Cut(outcome.Summary, 500)
	a.Data = outcome.Data
	a.Error = outcome.Error
	a.asking = false
	a.Text = tool.Cut(strings.Join(outcome.Text, "\n"), tool.TextBudget)
	if len(a.Data) > maxData {
		a.Data = nil
	}
	a.JobID = cmp.Or(a.JobID, outcome.JobID)
	if outcome.Repeatable {
		a.OperationID = ""
	}
	var code fault.Code
	if outcome.Error != nil {
		code = outcome.Error.Code
	}
	switch {
	case outcome.Error == errNotMade, code == fault.Cancelled && outcome.Repeatable && e.cancelled.Err() != nil:
		a.State, a.Error = control.WorkflowQueued, nil
	case code == fault.Cancelled && e.cancelled.Err() != nil:
		a.State = control.WorkflowCancelled
	case code == fault.Uncertain && !outcome.Repeatable:
		a.State = control.WorkflowUncertain
	default:
		if t.check != nil {
			a.Error = t.check.evaluate(outcome)
		}
		a.State = control.WorkflowCompleted
		if a.Error != nil {
			a.State = control.WorkflowFailed
		}
	}
	if err := e.saveProgress(a.write); err != nil {
		e.fail(t.slot.String(), err)
	}
	return a.is(control.WorkflowFailed)
}

// replyOf is that of a step which has succeeded.
func (w *workflow) replyOf(step string) (tool.Outcome, error) {
	a := w.latest[slot{Step: step}]
	if !a.is(control.WorkflowCompleted) {
		return tool.Outcome{}, invalid("step %q has not completed", step)
	}
	if a.Lost {
		return tool.Outcome{}, fault.Errorf(fault.Unavailable, "step %q took effect, but a crash took its reply", step).
			WithHint("Start a new workflow for the steps that are left.")
	}
	return a.reply(), nil
}

func (w *workflow) value(ref reference, _ *jsonschema.Schema) (json.RawMessage, error) {
	if ref.root == "event" {
		return ref.valueIn(w.Event, "the event has")
	}
	if a := w.latest[slot{Step: ref.step}]; a != nil && a.Lost && ref.field == "operation_id" {
		return control.Encode(a.OperationID), nil
	}
	reply, err := w.replyOf(ref.step)
	value, missing := ref.valueIn(reply.Data, "that step's data has")
	return value, cmp.Or(err, missing)
}
