package control

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"deskhand/server/fault"
)

// EventWorkflows announces a change to a workflow or a rule.
const EventWorkflows Event = "workflows"

// WorkflowState says where a workflow, or one of its steps, stands.
type WorkflowState string

// The states. A step that has yet to begin is queued.
const (
	WorkflowQueued     WorkflowState = "queued"
	WorkflowPlanning   WorkflowState = "planning"
	WorkflowAsking     WorkflowState = "awaiting_approval"
	WorkflowExecuting  WorkflowState = "executing"
	WorkflowVerifying  WorkflowState = "verifying"
	WorkflowPaused     WorkflowState = "paused"
	WorkflowCompleted  WorkflowState = "completed"
	WorkflowFailed     WorkflowState = "failed"
	WorkflowUncertain  WorkflowState = "uncertain"
	WorkflowRolledBack WorkflowState = "rolled_back"
	WorkflowCancelled  WorkflowState = "cancelled"
)

// Workflow is a run of a graph of tool calls. Its strings are untrusted text.
type Workflow struct {
	ID     string        `json:"workflow_id"`
	Client string        `json:"client"`
	Name   string        `json:"name"`
	State  WorkflowState `json:"state"`
	// Version grows with every change.
	Version int `json:"version"`
	// Held says that it is queued until it is told to run.
	Held bool `json:"held,omitempty"`
	// Detail says in a line what it is doing, or why it has come to rest.
	Detail string `json:"detail,omitempty"`
	// Error is what made it fail, also once it has been rolled back.
	Error *fault.Error `json:"error,omitempty"`
	// RuleID is that of the rule which started it.
	RuleID     string    `json:"rule_id,omitempty"`
	StepsDone  int       `json:"steps_done"`
	StepsTotal int       `json:"steps_total"`
	CreatedAt  time.Time `json:"created_at"`
	UpdatedAt  time.Time `json:"updated_at"`
	// A list of workflows leaves the Steps out.
	Steps []WorkflowStep `json:"steps,omitempty"`
}

// Active reports whether the workflow moves on by itself.
func (w Workflow) Active() bool {
	return w.State == WorkflowQueued && !w.Held || w.State == WorkflowPlanning || w.State == WorkflowAsking ||
		w.State == WorkflowExecuting || w.State == WorkflowVerifying
}

// Over reports whether no step of the workflow will run unless it is retried.
func (w Workflow) Over() bool {
	return w.State == WorkflowCompleted || w.State == WorkflowFailed || w.State == WorkflowRolledBack ||
		w.State == WorkflowCancelled
}

// WorkflowStep is how a step last went.
type WorkflowStep struct {
	Name        string        `json:"name"`
	Tool        string        `json:"tool"`
	State       WorkflowState `json:"state"`
	Attempts    int           `json:"attempts,omitempty"`
	Summary     string        `json:"summary,omitempty"`
	OperationID string        `json:"operation_id,omitempty"`
	JobID       string        `json:"job_id,omitempty"`
	Error       *fault.Error  `json:"error,omitempty"`
	// Left says what of it a rollback could not take back.
	Left string `json:"left,omitempty"`
}

// WorkflowAction is something that can be done to a workflow.
type WorkflowAction string

// The actions.
const (
	ExecuteWorkflow   WorkflowAction = "execute"
	PauseWorkflow     WorkflowAction = "pause"
	CancelWorkflow    WorkflowAction = "cancel"
	RollBackWorkflow  WorkflowAction = "rollback"
	ReconcileWorkflow WorkflowAction = "reconcile"
)

// WorkflowOrder goes with an action.
type WorkflowOrder struct {
	// ExpectedVersion, if set, refuses the action if the workflow has another.
	ExpectedVersion int `json:"expected_version,omitempty"`
	// Outcome is the user's decision on the uncertain step, for reconcile: Happened
	// or DidNotOccur. Without it, only the evidence is looked at again.
	Outcome Resolution `json:"outcome,omitempty"`
	// Step names that step, if several are uncertain.
	Step string `json:"step,omitempty"`
}

// Workflows lists every client's workflows, newest first.
func (c *Client) Workflows(ctx context.Context) ([]Workflow, error) {
	return fetch[[]Workflow](ctx, c, http.MethodGet, "/workflows", nil)
}

// Workflow returns a workflow with its steps.
func (c *Client) Workflow(ctx context.Context, id string) (Workflow, error) {
	return fetch[Workflow](ctx, c, http.MethodGet, "/workflows/"+url.PathEscape(id), nil)
}

// SteerWorkflow acts on a workflow. Only a cancel is waited for.
func (c *Client) SteerWorkflow(
	ctx context.Context,
	id string,
	action WorkflowAction,
	order WorkflowOrder,
) (Workflow, error) {
	return fetch[Workflow](ctx, c, http.MethodPost, "/workflows/"+url.PathEscape(id)+"/"+string(action), order)
}
