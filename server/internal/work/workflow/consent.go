package workflow

import (
	"fmt"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// consent plans the calls and puts all that would ask to the user at once,
// unless that has been done. It reports whether the workflow may go on.
func (e *executor) consent(calls []plannedCall, summary string) bool {
	var subcall tool.Subcall
	var consented bool
	enter := func(w *workflow, state control.WorkflowState, detail string) {
		if !e.suspended {
			w.State, w.Detail = state, detail
			e.keepAwake(state != control.WorkflowAsking)
			_ = e.save(w) // the state is only shown, and nothing depends on it
		}
	}
	e.locked(func(w *workflow) {
		subcall = w.subcall()
		consented = w.Consented
		if !consented && w.State != control.WorkflowAsking && e.halted.Err() == nil {
			enter(w, control.WorkflowPlanning, "")
		}
	})
	if consented || e.halted.Err() != nil {
		return consented
	}
	outlook := e.foresee(e.halted, subcall, calls)
	approved := outlook.Approved()
	failure := outlook.Refusal()
	asked := failure == nil && len(approved) > 0 && e.halted.Err() == nil
	if asked {
		subcall.Tool, subcall.Origin = "workflow_start", ""
		subcall.Asking = func(asking bool) {
			if asking {
				e.locked(func(w *workflow) {
					enter(w, control.WorkflowAsking, "Waiting for the user to allow its steps")
				})
			}
		}
		question := outlook.Question(fmt.Sprintf("%s: %s", summary, tool.Counted(len(calls), "call", "calls")))
		if denial := e.Gate.Ask(e.halted, subcall, question); denial != nil {
			failure = denial
		}
	}
	e.locked(func(w *workflow) {
		switch {
		case e.halted.Err() != nil:
		case failure != nil:
			e.halt()
			e.failure = tool.Explain(failure)
			e.refused = true
			if asked && e.failure.Code == fault.Denied && len(w.attempts) == 0 {
				w.Wish = control.WorkflowCancelled
			}
		default:
			w.Consented = true
			w.Approved = approved
			w.State = control.WorkflowExecuting
			w.Detail = ""
			if err := e.saveDurably(w, writeBody); err != nil {
				e.fail("storing the approval", err)
			}
		}
	})
	return e.halted.Err() == nil
}
