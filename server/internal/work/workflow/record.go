package workflow

import (
	"encoding/json"
	"fmt"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/records"
)

// header is the part of a workflow that changes as it runs. It is stored as JSON.
type header struct {
	control.Workflow
	Key         string `json:"key,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	// Consented says that the user has been asked about what is left to do, if need be.
	Consented   bool `json:"consented,omitempty"`
	RollingBack bool `json:"rolling_back,omitempty"`
	// Before is the state from which it was told to roll back.
	Before control.WorkflowState `json:"before,omitempty"`
	// Judged counts the attempts that there were when it was last told to run.
	// A later one that ran and failed is not made again.
	Judged int `json:"judged,omitempty"`
	// Wish is the state that it was told to stop in: paused or cancelled.
	Wish control.WorkflowState `json:"wish,omitempty"`
	// Unheard says that it has ended badly, and that its client has not been told.
	Unheard bool `json:"unheard,omitempty"`
	// Bytes is about what it takes in the database.
	Bytes int `json:"bytes"`
}

// body is the part that seldom changes. It is stored as JSON.
type body struct {
	Definition Definition         `json:"definition"`
	Ceiling    control.Permission `json:"ceiling,omitempty"`
	CeilingOf  string             `json:"ceiling_of,omitempty"`
	Barred     []string           `json:"barred,omitempty"`
	Approved   Approved           `json:"approved,omitempty"`
	Event      json.RawMessage    `json:"event,omitempty"`
}

// Approved holds the effects that the user has allowed for each call.
type Approved map[string][]string

// slot names one of the calls that a step may make.
type slot struct {
	Step string `json:"step"`
	// Check counts from 1.
	Check int `json:"check,omitempty"`
	// Undo says that it takes back the attempt Of.
	Undo bool `json:"undo,omitempty"`
	Of   int  `json:"of,omitempty"`
}

func (s slot) String() string {
	switch {
	case s.Check > 0:
		return fmt.Sprintf("check %d of step %q", s.Check, s.Step)
	case s.Undo:
		return fmt.Sprintf("the rollback of step %q", s.Step)
	}
	return fmt.Sprintf("step %q", s.Step)
}

// role is empty for the step's own call.
func (s slot) role() string {
	switch {
	case s.Check > 0:
		return "verify"
	case s.Undo:
		return "rollback"
	}
	return ""
}

// key names the slot in Approved.
func (s slot) key() string { return fmt.Sprintf("%s.%d.%t", s.Step, s.Check, s.Undo) }

// attempt is one try of a call. It is stored as JSON, before the call is made.
type attempt struct {
	Seq  int    `json:"seq"`
	Slot slot   `json:"slot"`
	Tool string `json:"tool"`
	// State is executing, completed, failed, cancelled or uncertain; or queued,
	// if nothing came of it and it is to be made again.
	State control.WorkflowState `json:"state"`
	// OperationID is chosen beforehand, and dropped if the call changed nothing.
	OperationID string    `json:"operation_id,omitempty"`
	JobID       string    `json:"job_id,omitempty"`
	StartedAt   time.Time `json:"started_at"`

	Summary string          `json:"summary,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
	Text    string          `json:"text,omitempty"`
	Error   *fault.Error    `json:"error,omitempty"`
	// Lost says that the call was made, but a crash took its reply.
	Lost bool   `json:"lost,omitempty"`
	Left string `json:"left,omitempty"`

	asking bool
}

func (a *attempt) is(state control.WorkflowState) bool { return a != nil && a.State == state }

func (a *attempt) reply() tool.Outcome {
	return tool.Outcome{
		Summary:     a.Summary,
		Data:        a.Data,
		Text:        []string{a.Text},
		Error:       a.Error,
		OperationID: a.OperationID,
	}
}

// workflow is guarded by its service's lock.
type workflow struct {
	header
	// The body and the attempts are loaded only while they are needed.
	*body
	attempts []*attempt
	latest   map[slot]*attempt

	executor *executor
}

func (w *workflow) add(a *attempt) {
	w.attempts = append(w.attempts, a)
	w.latest[a.Slot] = a
}

func (w *workflow) withState(state control.WorkflowState) (found []*attempt) {
	for _, a := range w.attempts {
		if a.State == state {
			found = append(found, a)
		}
	}
	return found
}

// stepState gives a step's state, with the attempt that it follows from, if any.
func (w *workflow) stepState(step *Step) (control.WorkflowState, *attempt) {
	own := w.latest[slot{Step: step.Name}]
	if own == nil {
		return control.WorkflowQueued, nil
	}
	undo := w.latest[slot{Step: step.Name, Undo: true, Of: own.Seq}]
	if undo.is(control.WorkflowCompleted) {
		return control.WorkflowRolledBack, undo
	}
	if undo != nil && !undo.is(control.WorkflowQueued) {
		return undo.shownState(), undo
	}
	if !own.is(control.WorkflowCompleted) {
		return own.shownState(), own
	}
	for i := range step.Verify {
		check := w.latest[slot{Step: step.Name, Check: i + 1}]
		switch {
		case check == nil || check.is(control.WorkflowQueued):
			return control.WorkflowVerifying, own
		case !check.is(control.WorkflowCompleted):
			return check.shownState(), check
		}
	}
	return control.WorkflowCompleted, own
}

func (a *attempt) shownState() control.WorkflowState {
	switch {
	case a.State != control.WorkflowExecuting:
		return a.State
	case a.asking:
		return control.WorkflowAsking
	case a.Slot.Check > 0:
		return control.WorkflowVerifying
	}
	return a.State
}

func (w *workflow) isDone(step *Step) bool {
	state, _ := w.stepState(step)
	return state == control.WorkflowCompleted
}

// view is the workflow with its steps.
func (w *workflow) view() control.Workflow {
	view := w.Workflow
	tries := map[slot]int{}
	for _, a := range w.attempts {
		if !a.is(control.WorkflowQueued) {
			tries[a.Slot]++
		}
	}
	for i := range w.Definition.Steps {
		step := &w.Definition.Steps[i]
		shown := control.WorkflowStep{Name: step.Name, Tool: step.Tool, Attempts: tries[slot{Step: step.Name}]}
		var last *attempt
		shown.State, last = w.stepState(step)
		if shown.State != control.WorkflowQueued {
			shown.Summary = last.Summary
			shown.JobID = last.JobID
			shown.Error = last.Error
			shown.Left = last.Left
			if own := w.latest[slot{Step: step.Name}]; !own.is(control.WorkflowExecuting) {
				shown.OperationID = own.OperationID
			}
		}
		view.Steps = append(view.Steps, shown)
	}
	return view
}

// Facts implements records.Record.
func (w *workflow) Facts() records.Facts {
	return records.Facts{
		ID:      w.ID,
		Client:  w.Client,
		Over:    w.Over() && w.executor == nil,
		EndedAt: w.UpdatedAt,
		Bytes:   w.Bytes,
	}
}
