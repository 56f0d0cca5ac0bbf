package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
)

// undoTask takes one attempt back. It has no Tool if nothing can.
type undoTask struct {
	task
	// left says what stays.
	left string
}

// undoTasks lists what a rollback has yet to do, the latest attempt first.
func (w *workflow) undoTasks(s *Service) (tasks []undoTask) {
	for _, a := range slices.Backward(w.inJournalOrder(s)) {
		step := w.Definition.step(a.Slot.Step)
		for part, u := range slices.Backward(s.undoTasksOf(step, a)) {
			u.slot = slot{Step: step.Name, Undo: true, Of: a.Seq, Part: part}
			u.step = step
			last := w.latest[u.slot]
			if last.is(control.WorkflowExecuting) && u.Tool == "" {
				u.Tool = last.Tool // it has done its work, and must still be concluded
			}
			if !last.is(control.WorkflowCompleted) && (u.Tool != "" || u.left != "") {
				tasks = append(tasks, u)
			}
		}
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

// undoTasksOf returns the calls that take an attempt back. They are to be made from the last to the first.
func (s *Service) undoTasksOf(step *Step, a *attempt) []undoTask {
	switch {
	case step.Compensate != nil && a.is(control.WorkflowCompleted):
		return []undoTask{{task: task{Call: *step.Compensate}}}
	case a.OperationID == "":
		return nil
	case a.Tool != scriptTool:
		return []undoTask{s.undoOf(a.OperationID)}
	}
	var script struct {
		Changes []struct {
			OperationID string `json:"operation_id"`
		}
	}
	if json.Unmarshal(a.Data, &script) != nil {
		return []undoTask{{left: "The list of what its script changed was not kept."}}
	}
	tasks := make([]undoTask, len(script.Changes))
	for i, change := range script.Changes {
		tasks[i] = s.undoOf(change.OperationID)
	}
	return tasks
}

// scriptTool makes each of its changes as an operation of its own.
const scriptTool = "code_execution"

// undoOf gives the call that restores an operation's files, and what that leaves.
func (s *Service) undoOf(operationID string) (u undoTask) {
	steps, err := s.Recovery.Journal.Operation(context.Background(), operationID)
	if err != nil {
		return undoTask{left: "The journal no longer has it."}
	}
	for _, step := range steps {
		switch {
		case step.State != opstate.Done || step.UndoneBy != "":
		case step.Source == journal.WhileJobRan:
			return undoTask{
				left: fmt.Sprintf("It ran as a job, whose files are restored only one by one, with undo of %s.",
					operationID),
			}
		case len(step.Changes) > 0 && step.Undoable:
			u.Call = Call{"undo_operation", control.Encode(textArgs{"operation_id": operationID})}
		case len(step.Changes) > 0:
			u.left = "What it destroyed was too large to keep."
		case step.Runs:
			u.left = "Whatever it did beyond changing the workspace's files stays."
		}
	}
	return u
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
		if u.left == "" {
			continue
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
