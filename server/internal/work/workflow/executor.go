package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/awake"
)

// executor moves one workflow until it ends or pauses. It can be stopped in
// three degrees, each a context.
//
//nolint:containedctx // they are its own signals
type executor struct {
	*Service
	w    *workflow
	done chan struct{}

	// halted begins no more calls, and withdraws questions. outOfTime also hands
	// running commands over as jobs. cancelled ends them instead.
	halted, outOfTime, cancelled context.Context
	halt, cutShort, cancel       context.CancelFunc

	// The service's lock guards the rest.
	suspended bool
	failure   *fault.Error
	// refused says that the failure came before any call, so that nothing is to follow from it.
	refused      bool
	releaseAwake func()
}

// launch gives a workflow its one executor, if it needs one. s.mu is held.
func (s *Service) launch(w *workflow) {
	// A cancel makes no call, so it need not wait for Resume.
	if w.executor != nil || !w.Active() || !s.running && w.Wish != control.WorkflowCancelled {
		return
	}
	e := &executor{Service: s, w: w, done: make(chan struct{})}
	e.cancelled, e.cancel = context.WithCancel(context.Background())
	e.outOfTime, e.cutShort = context.WithCancel(context.Background())
	e.halted, e.halt = context.WithCancel(e.cancelled)
	w.executor = e
	e.applyWish()
	e.keepAwake(true)
	go e.run()
}

func (e *executor) applyWish() {
	switch e.w.Wish {
	case control.WorkflowCancelled:
		e.cancel()
	case control.WorkflowPaused:
		e.halt()
	}
}

func (e *executor) locked(do func(w *workflow)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	do(e.w)
}

func (e *executor) run() {
	defer close(e.done)
	defer e.cancel()
	defer e.cutShort()
	var rollingBack bool
	e.locked(func(w *workflow) {
		rollingBack = w.RollingBack
		// A restart may have come between a step's end and the halt that follows from it.
		for _, a := range w.attempts {
			ranAndFailed := a.is(control.WorkflowFailed) && a.OperationID != ""
			inThisRun := a.Seq > w.Judged && a.Slot.Undo == rollingBack
			if a.is(control.WorkflowUncertain) || ranAndFailed && inThisRun {
				e.fail(a.Slot.String(), a.Error)
			}
		}
	})
	if rollingBack {
		e.backward()
	} else {
		e.forward()
	}
	if e.cancelled.Err() != nil {
		e.endBackground()
	}
	e.locked(e.finish)
}

// endBackground ends the jobs that steps have started and left running, since
// the step that was to end them will not come.
func (e *executor) endBackground() {
	var operations []string
	e.locked(func(w *workflow) {
		for _, a := range w.withState(control.WorkflowCompleted) {
			if a.JobID != "" && w.Definition.step(a.Slot.Step).Background {
				operations = append(operations, a.OperationID)
			}
		}
	})
	e.Runner.Jobs.CancelOperations(context.Background(), operations...)
}

// forward runs the steps whose needs are met, a few at a time.
func (e *executor) forward() {
	d := &e.w.Definition
	var resumed []string
	var calls []plannedCall
	e.locked(func(w *workflow) {
		for _, a := range w.withState(control.WorkflowExecuting) {
			resumed = append(resumed, a.Slot.Step)
		}
		calls = w.remainingCalls()
	})
	if !e.consent(calls, fmt.Sprintf("Run the workflow %q", d.Name)) {
		return
	}
	begun := map[string]bool{}
	finished := make(chan struct{})
	for running := 0; ; running-- {
		e.locked(func(w *workflow) {
			for i := range d.Steps {
				step := &d.Steps[i]
				waits := slices.ContainsFunc(step.Needs, func(need string) bool { return !w.isDone(d.step(need)) })
				ready := !waits && running < cmp.Or(d.MaxParallel, defaultParallel) && e.halted.Err() == nil
				if begun[step.Name] || w.isDone(step) || !ready && !slices.Contains(resumed, step.Name) {
					continue
				}
				begun[step.Name] = true
				running++
				go func() {
					e.runStep(step)
					finished <- struct{}{}
				}()
			}
		})
		if running == 0 {
			return
		}
		<-finished
	}
}

func (e *executor) runStep(step *Step) {
	ok := e.perform(task{slot: slot{Step: step.Name}, step: step, Call: step.Call})
	for i := 0; ok && i < len(step.Verify); i++ {
		check := &step.Verify[i]
		ok = e.perform(task{
			slot:  slot{Step: step.Name, Check: i + 1},
			step:  step,
			Call:  Call{check.Tool, check.Args},
			check: check,
		})
	}
}

// fail halts the workflow for a reason, unless it has one. The lock is held.
func (e *executor) fail(subject string, cause error) {
	e.halt()
	if e.failure == nil {
		e.failure = new(*tool.Explain(cause))
		e.failure.Message = subject + " failed: " + strings.TrimPrefix(e.failure.Message, "the command failed: ")
	}
}

// saveProgress stores a change, with the state that follows from the calls under way.
// The lock is held.
func (e *executor) saveProgress(also ...write) error {
	w := e.w
	var names []string
	asking, working, verifying := "", false, true
	for _, a := range w.withState(control.WorkflowExecuting) {
		if a.asking {
			asking = a.Slot.String()
			continue
		}
		names = append(names, a.Slot.String())
		working = true
		verifying = verifying && a.Slot.Check > 0
	}
	switch {
	case e.suspended:
	case asking != "":
		w.State, w.Detail = control.WorkflowAsking, "Waiting for the user to allow "+asking
	case working && verifying:
		w.State = control.WorkflowVerifying
		w.Detail = "Running " + strings.Join(names, ", ")
	case working:
		w.State = control.WorkflowExecuting
		w.Detail = "Running " + strings.Join(names, ", ")
	}
	if w.Wish == control.WorkflowPaused && working {
		w.Detail += "; then it pauses"
	}
	e.keepAwake(working || asking == "")
	return e.save(w, also...)
}

func (e *executor) keepAwake(working bool) {
	if working && e.releaseAwake == nil {
		e.releaseAwake = awake.Hold("A workflow is running")
	} else if !working && e.releaseAwake != nil {
		e.releaseAwake()
		e.releaseAwake = nil
	}
}

// finish ends the executor, and says where that leaves the workflow.
func (e *executor) finish(w *workflow) {
	defer w.unload()
	defer e.keepAwake(false)
	w.executor = nil
	uncertain := w.withState(control.WorkflowUncertain)
	finished := e.halted.Err() == nil || !w.RollingBack && w.StepsDone == w.StepsTotal
	switch {
	case len(w.withState(control.WorkflowExecuting)) > 0: // suspended, with a job to come back to
	case w.Wish == control.WorkflowCancelled:
		w.State, w.Detail = control.WorkflowCancelled, "It was cancelled"
		if e.failure != nil && e.failure.Code == fault.Denied {
			w.Error, w.Detail = e.failure, e.failure.Message
		}
	case len(uncertain) > 0:
		w.State = control.WorkflowUncertain
		w.Detail = "It is not known whether " + uncertain[0].Slot.String() + " took effect"
	case e.failure != nil && !e.refused && !w.RollingBack && w.Definition.OnFailure == rollBackOnError &&
		len(w.undoTasks(e.Service)) > 0:
		w.RollingBack, w.Error = true, e.failure
	case e.failure != nil && w.RollingBack && w.Before != "" &&
		!slices.ContainsFunc(w.attempts, func(a *attempt) bool { return a.Slot.Undo && a.OperationID != "" }):
		w.State = w.Before
		w.RollingBack = false
		w.Error = e.failure
		w.Detail = "Nothing was rolled back: " + e.failure.Message
	case e.failure != nil:
		w.State = control.WorkflowFailed
		w.Error = e.failure
		w.Detail = e.failure.Message
	case finished && w.RollingBack:
		w.State, w.Detail = control.WorkflowRolledBack, w.rollbackDetail()
	case finished:
		w.State, w.Detail = control.WorkflowCompleted, ""
	case w.Wish == control.WorkflowPaused:
		w.State, w.Detail = control.WorkflowPaused, "It was paused"
	}
	if !w.Active() {
		w.Wish = ""
		w.Unheard = w.Over() && w.State != control.WorkflowCompleted
		defer e.Rested(w.Workflow)
	} else if e.suspended {
		w.Detail = "It goes on when Deskhand starts"
	}
	_ = e.save(w) // it is logged, and the next start finds the same from the attempts
	e.launch(w)
}
