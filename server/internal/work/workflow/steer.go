package workflow

import (
	"context"
	"errors"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
)

// Steering is an action on a workflow.
type Steering struct {
	// Owner is the client that acts, or "" for the user.
	Owner, ID string
	Action    control.WorkflowAction
	control.WorkflowOrder
	// Ceiling is that of the call that acts.
	Ceiling control.Permission
}

// Allows says why an action would be refused now, and changes nothing.
func (s *Service) Allows(ctx context.Context, steering Steering) (view control.Workflow, _ error) {
	var subcall tool.Subcall
	var calls []plannedCall
	err := s.withWorkflow(steering.Owner, steering.ID, func(w *workflow) error {
		view = w.view()
		subcall = w.subcall()
		switch action := steering.Action; {
		case w.Active(), w.onlyWaits(steering):
		case action == control.RollBackWorkflow, action == control.ExecuteWorkflow && w.RollingBack:
			calls = callsOf(w.undoTasks(s))
		case action == control.ExecuteWorkflow && w.State != control.WorkflowCompleted:
			calls = w.remainingCalls()
		}
		return w.allows(steering)
	})
	if err != nil {
		return view, err
	}
	// A call that would be denied is refused now. Otherwise the workflow would start, fail, and perhaps roll back.
	return view, s.foresee(ctx, subcall, calls).Refusal()
}

// onlyWaits reports an execute from a client that has not yet been told that the workflow
// ended badly. That client only means to wait for it, so a failed command must not run again.
func (w *workflow) onlyWaits(steering Steering) bool {
	return w.Unheard && steering.Action == control.ExecuteWorkflow && steering.Owner != "" &&
		steering.ExpectedVersion == 0
}

func (w *workflow) allows(steering Steering) error {
	conflict := func(hint string) error {
		return fault.Errorf(fault.Conflict, "%s is %s", w.ID, w.State).WithHint("%s", hint)
	}
	runs := steering.Action == control.ExecuteWorkflow || steering.Action == control.RollBackWorkflow
	switch action := steering.Action; {
	case steering.ExpectedVersion != 0 && steering.ExpectedVersion != w.Version:
		return fault.Errorf(fault.Conflict, "%s is at version %d, not %d: it is %s",
			w.ID, w.Version, steering.ExpectedVersion, w.State).
			WithHint("Look at it again with workflow_status.")
	case w.onlyWaits(steering):
	case runs && steering.Ceiling != "" && steering.Ceiling != control.Destructive &&
		(w.Ceiling == "" || policy.Rank(steering.Ceiling) < policy.Rank(w.Ceiling)):
		return fault.Errorf(fault.Denied, "call_tool_%s cannot run the steps of %s", steering.Ceiling, w.ID).
			WithHint("Use call_tool_destructive.")
	case runs && !w.Active() && len(w.withState(control.WorkflowUncertain)) > 0:
		return fault.Errorf(fault.Uncertain, "%s of %s may or may not have taken effect",
			w.withState(control.WorkflowUncertain)[0].Slot, w.ID).
			WithHint("Settle that first, with workflow_reconcile.")
	case action == control.ExecuteWorkflow && !w.Active() &&
		(w.RollingBack && w.State != control.WorkflowPaused || w.State == control.WorkflowCancelled):
		return conflict("It was cancelled or rolled back, in whole or in part. Start a new workflow.")
	case action == control.RollBackWorkflow && w.Active() && !w.RollingBack:
		return conflict("Pause or cancel it first.")
	case action == control.PauseWorkflow && (w.Over() || w.State == control.WorkflowUncertain):
		return conflict("There is nothing to pause.")
	case action == control.CancelWorkflow && w.Over() && w.State != control.WorkflowCancelled:
		return conflict("There is nothing to cancel. workflow_rollback takes its changes back.")
	case action == control.ReconcileWorkflow:
		_, err := w.toReconcile(steering.WorkflowOrder)
		return err
	}
	return nil
}

// Steer acts on a workflow, and does not wait for what follows. To execute one
// that is running, or to repeat an action, changes nothing.
func (s *Service) Steer(ctx context.Context, steering Steering) error {
	if steering.Action == control.ReconcileWorkflow {
		return s.reconcile(ctx, steering)
	}
	return s.withWorkflow(steering.Owner, steering.ID, func(w *workflow) error {
		err := w.allows(steering)
		if err != nil || w.onlyWaits(steering) {
			return err
		}
		before := w.header
		switch action := steering.Action; {
		case action == control.PauseWorkflow && w.Active() && w.Wish == "":
			w.Wish, w.Detail = control.WorkflowPaused, "It pauses once its running steps have ended"
		case action == control.CancelWorkflow && !w.Over():
			w.Wish = control.WorkflowCancelled
			if !w.Active() {
				w.queue()
			}
		case action == control.ExecuteWorkflow && !w.Active() && w.State != control.WorkflowCompleted:
			// What was allowed has been used, so what failed is asked about afresh.
			w.Consented = w.Consented && w.State != control.WorkflowFailed
			if !w.RollingBack {
				w.Error, w.Before = nil, ""
			}
			w.queue()
		case action == control.RollBackWorkflow && !w.Active() && w.State != control.WorkflowRolledBack:
			if w.Before != "" {
				w.Error = nil // it is the last rollback's
			}
			if !w.RollingBack {
				w.Before = w.State
			}
			w.RollingBack, w.Consented = true, false
			w.queue()
		default:
			return nil
		}
		err = s.saveDurably(w)
		if err != nil && w.Wish == "" { // a pause or a cancel goes ahead even if it cannot be stored
			w.header = before
			return err
		}
		if w.executor != nil {
			w.executor.applyWish()
		}
		s.launch(w)
		return nil
	})
}

func (w *workflow) queue() {
	w.State = control.WorkflowQueued
	w.Held = false
	w.Unheard = false
	w.Detail = ""
	w.Judged = len(w.attempts)
}

// CancelAll cancels the unfinished workflows that match.
func (s *Service) CancelAll(ctx context.Context, match func(control.Workflow) bool) (all error) {
	for _, w := range slices.DeleteFunc(s.List(""), control.Workflow.Over) {
		if !match(w) {
			continue
		}
		// One that has just ended by itself is as good as cancelled.
		err := s.Steer(ctx, Steering{ID: w.ID, Action: control.CancelWorkflow})
		if fault.CodeOf(err) != fault.Conflict {
			all = errors.Join(all, err)
		}
	}
	return all
}

// SteerAsUser steers a workflow and returns it. After a cancel it waits for the workflow to end.
func (s *Service) SteerAsUser(ctx context.Context, steering Steering) (control.Workflow, error) {
	if _, err := s.Allows(ctx, steering); err != nil {
		return control.Workflow{}, err
	}
	if err := s.Steer(ctx, steering); err != nil {
		return control.Workflow{}, err
	}
	if steering.Action == control.CancelWorkflow {
		return s.Wait(ctx, "", steering.ID, func(string) {})
	}
	return s.Get("", steering.ID)
}
