package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
)

// undoTask takes one attempt back. It has no Tool if nothing can, or if an earlier task's rewind does.
type undoTask struct {
	task
	// left says what stays.
	left string
}

// undoTasks lists what a rollback has yet to do, the latest attempt first. The
// steps between two that have a compensation are taken back by one rewind.
func (w *workflow) undoTasks(s *Service) (tasks []undoTask) {
	rewinding := -1 // the task that makes the rewind
	var operations []string
	for _, a := range slices.Backward(w.inJournalOrder(s)) {
		u := undoTask{task: task{step: w.Definition.step(a.Slot.Step)}}
		u.slot = slot{Step: u.step.Name, Undo: true, Of: a.Seq}
		last := w.latest[u.slot]
		if last.is(control.WorkflowCompleted) {
			continue
		}
		if u.step.Compensate != nil && a.is(control.WorkflowCompleted) {
			u.Call = *u.step.Compensate
			tasks = append(tasks, u)
			rewinding, operations = -1, nil
			continue
		}
		hasChanged, left := s.changesOf(a.OperationID)
		if !hasChanged && left == "" {
			continue
		}
		u.left = left
		tasks = append(tasks, u)
		if !hasChanged {
			continue
		}
		if rewinding < 0 {
			rewinding = len(tasks) - 1
		} else {
			tasks[rewinding].also = append(tasks[rewinding].also, u.slot)
		}
		operations = append(operations, a.OperationID)
		tasks[rewinding].Call = Call{"undo_operation", control.Encode(map[string][]string{"operation_ids": operations})}
	}
	return tasks
}

// inJournalOrder orders the attempts of the steps' own calls by the journal,
// since steps that run side by side need not reach a file as they began. One
// that has no entry there follows those that it needs.
func (w *workflow) inJournalOrder(s *Service) (attempts []*attempt) {
	place := map[*attempt]int64{}
	for _, a := range w.attempts {
		if a.Slot != (slot{Step: a.Slot.Step}) {
			continue
		}
		for _, need := range w.Definition.step(a.Slot.Step).Needs {
			place[a] = max(place[a], place[w.latest[slot{Step: need}]])
		}
		if steps, err := s.Recovery.Journal.Operation(context.Background(), a.OperationID); err == nil {
			place[a] = max(place[a], steps[len(steps)-1].Seq)
		}
		attempts = append(attempts, a)
	}
	slices.SortStableFunc(attempts, func(a, b *attempt) int { return cmp.Compare(place[a], place[b]) })
	return attempts
}

// changesOf says whether an operation, or its script, changed what a rewind takes back, and what that leaves.
func (s *Service) changesOf(operationID string) (hasChanged bool, left string) {
	if operationID == "" {
		return false, ""
	}
	steps, err := s.Recovery.Journal.Operation(context.Background(), operationID)
	children, childrenErr := s.Recovery.Journal.Children(context.Background(), operationID)
	if err != nil || childrenErr != nil {
		return false, "The journal no longer has it."
	}
	for _, step := range append(steps, children...) {
		switch {
		case step.State != opstate.Done:
		case step.Source == journal.WhileJobRan:
			left = fmt.Sprintf("It ran as a job, whose files are restored only one by one, with undo of %s.",
				step.OperationID)
		case step.HasChanges() && step.Undoable:
			hasChanged = true
		case step.HasChanges():
			left = "What it destroyed was too large to keep."
		case step.Runs:
			left = cmp.Or(left, "Whatever it did beyond changing the workspace's files and repositories stays.")
		}
	}
	return hasChanged, left
}

func callsOf(tasks []undoTask) (calls []plannedCall) {
	for _, u := range tasks {
		if u.Tool != "" {
			calls = append(calls, plannedCall{slot: u.slot, Call: u.Call})
		}
	}
	return calls
}

// backward takes the steps back, and stops at the first that cannot be: what
// came before it may no longer fit.
func (e *executor) backward() {
	var tasks []undoTask
	e.locked(func(w *workflow) { tasks = w.undoTasks(e.Service) })
	if !e.consent(callsOf(tasks), fmt.Sprintf("Roll back the workflow %q", e.w.Name)) {
		return
	}
	e.endBackground()
	for _, u := range tasks {
		if u.Tool != "" && !e.perform(u.task) {
			return
		}
		e.locked(func(w *workflow) {
			if u.Tool == "" {
				w.add(&attempt{Seq: len(w.attempts) + 1, Slot: u.slot, State: control.WorkflowCompleted})
			}
			a := w.latest[u.slot]
			a.Left = u.left
			_ = e.saveProgress(a.write) // it is only a note
		})
	}
}

func (w *workflow) rollbackDetail() string {
	detail := "Its changes were taken back"
	var partly []string
	for _, a := range w.attempts {
		name := fmt.Sprintf("%q", a.Slot.Step)
		if a.Left != "" && !slices.Contains(partly, name) {
			partly = append(partly, name)
		}
	}
	if len(partly) > 0 {
		detail += ", but not all that these steps did: " + strings.Join(partly, ", ")
	}
	if w.Error != nil {
		detail = w.Error.Message + ". " + detail
	}
	return detail
}
