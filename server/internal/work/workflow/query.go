package workflow

import (
	"context"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/records"
)

// List returns an owner's workflows without their steps, newest first.
func (s *Service) List(owner string) []control.Workflow {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := []control.Workflow{}
	for _, w := range slices.Backward(records.Of(owner, s.workflows)) {
		list = append(list, w.Workflow)
	}
	return list
}

// Wait returns a workflow with its steps once it has ended or paused, or as it
// stands when ctx ends. progress hears of each new Detail.
func (s *Service) Wait(ctx context.Context, owner, id string, progress func(string)) (view control.Workflow, _ error) {
	for {
		var changed <-chan struct{}
		err := s.withWorkflow(owner, id, func(w *workflow) error {
			view = w.view()
			changed = s.changed
			if w.executor == nil {
				changed = nil
				s.markReported(w, owner)
			}
			return nil
		})
		if err != nil || changed == nil || ctx.Err() != nil {
			return view, err
		}
		progress(view.Detail)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// Get returns a workflow with its steps.
func (s *Service) Get(owner, id string) (view control.Workflow, _ error) {
	err := s.withWorkflow(owner, id, func(w *workflow) error {
		view = w.view()
		return nil
	})
	return view, err
}

// Reply returns what a step's tool last answered. Without a step, it is the
// reply of the call that failed last, if one did.
func (s *Service) Reply(owner, id, step string) (reply tool.Outcome, _ error) {
	err := s.withWorkflow(owner, id, func(w *workflow) error {
		if step != "" && w.Definition.step(step) == nil {
			return w.Definition.noStep("step is", step)
		}
		for _, a := range w.attempts {
			wanted := a.Slot == slot{Step: step} || step == "" && a.is(control.WorkflowFailed)
			if wanted && w.latest[a.Slot] == a {
				reply = a.reply()
			}
		}
		return nil
	})
	return reply, err
}

// Operation is a call of a workflow that may have changed something.
type Operation struct {
	OperationID string                `json:"operation_id"`
	Step        string                `json:"step"`
	Role        string                `json:"role,omitempty"`
	Tool        string                `json:"tool"`
	State       control.WorkflowState `json:"state"`
	Summary     string                `json:"summary,omitempty"`
	JobID       string                `json:"job_id,omitempty"`
}

// Operations lists a workflow's operations in the order in which they began.
func (s *Service) Operations(owner, id string) (operations []Operation, _ error) {
	err := s.withWorkflow(owner, id, func(w *workflow) error {
		for _, a := range w.attempts {
			if a.OperationID == "" || a.is(control.WorkflowExecuting) && a.JobID == "" {
				continue
			}
			operations = append(operations, Operation{
				OperationID: a.OperationID,
				Step:        a.Slot.Step,
				Role:        a.Slot.role(),
				Tool:        a.Tool,
				State:       a.State,
				Summary:     a.Summary,
				JobID:       a.JobID,
			})
		}
		return nil
	})
	return operations, err
}

// Behind returns the rules whose workflows were at work at some time from one
// moment to another, and so may have caused what happened then.
func (s *Service) Behind(from, to time.Time) (ruleIDs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	from = from.Truncate(time.Millisecond)
	for _, w := range s.workflows {
		working := w.executor != nil && w.executor.releaseAwake != nil
		if w.RuleID != "" && !w.CreatedAt.After(to) && (working || !w.UpdatedAt.Before(from)) {
			ruleIDs = append(ruleIDs, w.RuleID)
		}
	}
	return ruleIDs
}
