package workflow

import (
	"context"
	"slices"
	"strings"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
)

// lostReply is the summary of a call that is known only from the journal.
const lostReply = "It took effect; its reply was lost"

// resumeCall finds what became of a call that was under way when Deskhand went.
func (e *executor) resumeCall(t task, a *attempt) tool.Outcome {
	outcome, jobID := e.evidence(a)
	switch {
	case jobID != "" && t.leavesJob():
		outcome = tool.Outcome{
			Summary: "It is the job " + jobID,
			JobID:   jobID,
			Data:    control.Encode(textArgs{"job_id": jobID, "operation_id": a.OperationID}),
		}
	case jobID != "":
		clock := startClock(e.cancelled, t.step.TimeoutSec, a.StartedAt)
		defer clock.stop()
		outcome = clock.explain(e.awaitJob(clock.ctx, a, jobID))
	case outcome.Error == nil && t.check != nil && (t.check.Field != "" || t.check.Contains != ""):
		outcome.Error = fault.Errorf(fault.Unavailable, "it ran, but a crash took the reply that was to be checked")
	case outcome.Error == nil:
		e.locked(func(*workflow) { a.Lost = true })
	}
	return outcome
}

// evidence reads an attempt's outcome from the journal, or names the job that has it.
func (s *Service) evidence(a *attempt) (_ tool.Outcome, jobID string) {
	unknown := func(why string) (tool.Outcome, string) {
		return tool.Outcome{
			Error: fault.Errorf(fault.Uncertain, "it was cut short, and may or may not have taken effect. %s", why).
				WithHint("Find out, then call workflow_reconcile."),
		}, ""
	}
	notMade := tool.Outcome{Error: errNotMade, Repeatable: true}
	steps, err := s.Recovery.Journal.Operation(context.Background(), a.OperationID)
	neverJournalled := fault.CodeOf(err) == fault.NotFound && a.JobID == "" && time.Since(a.StartedAt) < journal.MaxAge
	if a.OperationID == "" || neverJournalled {
		return notMade, ""
	}
	if err != nil {
		return unknown("The journal cannot tell: " + err.Error())
	}
	step := steps[0] // any others are what changed while its command ran
	findings := strings.Join(step.Findings, " ")
	record, ran := s.Runner.Jobs.OfOperation(a.OperationID)
	if keyed, err := s.Runner.Jobs.Get(a.JobID); err == nil {
		record, ran = keyed, true
	}
	settled := step.Basis == journal.UsersWord
	switch {
	case step.State == opstate.NotDone:
		return notMade, ""
	case step.State == opstate.Uncertain:
		return unknown(findings)
	// A command that was cut short counts as done only on other evidence, or the user's word.
	case ran && (record.Status != control.JobInterrupted || record.Listed && !settled):
		return tool.Outcome{}, record.ID
	case !ran && a.JobID != "" && !settled:
		return unknown("Its job is no longer kept.")
	case step.State == opstate.Intent:
		return unknown("")
	case step.State == opstate.Failed, step.Basis == journal.ErrorReported:
		return tool.Outcome{Error: fault.Errorf(fault.Unavailable, "a crash took its reply. %s", findings)}, ""
	}
	return tool.Outcome{Summary: lostReply}, ""
}

// toReconcile returns the uncertain attempts that an order is about.
func (w *workflow) toReconcile(order control.WorkflowOrder) ([]*attempt, error) {
	attempts := slices.DeleteFunc(w.withState(control.WorkflowUncertain), func(a *attempt) bool {
		return order.Step != "" && a.Slot.Step != order.Step
	})
	switch {
	case order.Outcome != "" && order.Outcome != control.Happened && order.Outcome != control.DidNotOccur:
		return nil, invalid("the outcome must be done or not_done, not %.40q", order.Outcome)
	case len(attempts) == 0:
		return nil, fault.Errorf(fault.Conflict, "%s is %s, and has no such uncertain step", w.ID, w.State)
	case w.Active():
		return nil, fault.Errorf(fault.Busy, "other steps of %s are still running", w.ID).
			WithHint("Wait for them with workflow_status.")
	case order.Outcome != "" && len(attempts) > 1:
		return nil, fault.Errorf(fault.Ambiguous, "steps %q and %q are both uncertain",
			attempts[0].Slot.Step, attempts[1].Slot.Step).WithHint("Name one in step.")
	}
	return attempts, nil
}

// reconcile settles uncertain steps from the evidence as it is now, or on the user's word.
func (s *Service) reconcile(ctx context.Context, steering Steering) error {
	var operations []string
	err := s.withWorkflow(steering.Owner, steering.ID, func(w *workflow) error {
		if err := w.allows(steering); err != nil {
			return err
		}
		attempts, err := w.toReconcile(steering.WorkflowOrder)
		for _, a := range attempts {
			operations = append(operations, a.OperationID)
			if steering.Outcome != "" {
				return s.settle(w, a, steering.Outcome == control.Happened)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, id := range operations {
		var err error
		if steering.Outcome == "" {
			_, err = s.Recovery.Reconcile(ctx, id)
		} else {
			_, err = s.Recovery.Settle(ctx, id, opstate.State(steering.Outcome))
		}
		// A job that was cut short is no uncertain operation: it was made.
		if err != nil && fault.CodeOf(err) != fault.NotFound {
			return err
		}
	}
	return nil
}

// Recheck follows the journal, in which an uncertain operation may have been settled.
func (s *Service) Recheck() {
	for _, view := range s.List("") {
		if view.State != control.WorkflowUncertain && view.State != control.WorkflowCancelled {
			continue
		}
		_ = s.withWorkflow("", view.ID, func(w *workflow) error { // an error is logged, and leaves it uncertain
			for _, a := range w.withState(control.WorkflowUncertain) {
				outcome, jobID := s.evidence(a)
				happened := outcome.Error == nil
				known := jobID == "" && (happened || outcome.Repeatable)
				if !known {
					continue
				}
				if err := s.settle(w, a, happened); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// settle leaves the workflow paused: whoever settled a step may not want the rest to run.
func (s *Service) settle(w *workflow, a *attempt, happened bool) error {
	a.State = control.WorkflowCompleted
	a.Error = nil
	a.Lost = true
	a.Summary = lostReply
	if !happened {
		// The first try has used what was allowed.
		w.Consented = false
		a.State = control.WorkflowQueued
		a.OperationID = ""
	}
	if w.State == control.WorkflowUncertain && len(w.withState(control.WorkflowUncertain)) == 0 {
		w.State, w.Detail = control.WorkflowPaused, "Its uncertain step has been settled"
	}
	return s.saveDurably(w, a.write)
}
