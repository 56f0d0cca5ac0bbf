package tool

import (
	"context"
	"encoding/json"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// Gate is the gate, for work that goes on by itself, such as a workflow or
// a script. It is safe for concurrent use.
type Gate interface {
	// Run makes a call with the rights that its client has now. It waits for
	// the user as long as the question stands, and only then does the call's
	// time begin. Every failure is an Outcome.
	Run(ctx context.Context, subcall Subcall) Outcome
	// Ask puts a question to the user in the subcall's name, and runs nothing.
	// It returns nil if they allow it.
	Ask(ctx context.Context, subcall Subcall, question control.Approval) *fault.Error
	// Foresee plans a call without running it. With undone, the forecast also
	// covers taking it back.
	Foresee(ctx context.Context, subcall Subcall, undone bool) Forecast
}

// Subcall is a call made on a client's behalf.
type Subcall struct {
	Client string
	// Request carries the Ceiling of the call that began the work.
	Request
	// Origin tells the user what makes the call: "a script".
	Origin string
	// OperationID, if set, is the id that the call is journalled under, so
	// that it can be found after a crash.
	OperationID string
	// ParentID is the operation of the script or the loop that makes the call. Undoing that undoes this too.
	ParentID string
	// TaskID and TaskTitle are set for work that is a task by itself, as a workflow is.
	TaskID, TaskTitle string
	// Approved are the effects that the user has allowed beforehand, each by
	// its policy.Key.
	Approved []string
	// Barred are domains and tools that the call may not reach.
	Barred []string
	// NeverExpires keeps its question open until it is answered.
	NeverExpires bool
	// Asking, if set, hears when it begins and ceases to wait for the user.
	Asking func(waiting bool)
	// CutShort, once closed, ends its time at once: a command goes on as a job,
	// and a question is withdrawn.
	CutShort <-chan struct{}
}

// Outcome is the reply to a subcall, whole, whatever its size.
type Outcome struct {
	Summary string
	// Data is a JSON object, or empty.
	Data        json.RawMessage
	Text        []string
	Warnings    []string
	Error       *fault.Error
	OperationID string
	JobID       string
	// Repeatable says that the call is known to have changed nothing.
	Repeatable bool
}

// Outcome is the result as a subcall's.
func (r *Result) Outcome() Outcome {
	outcome := Outcome{Summary: r.Summary, Text: r.Text, Warnings: r.Warnings, JobID: r.JobID}
	if r.Data != nil {
		outcome.Data, _ = json.Marshal(r.Data) // a tool's data is plain
	}
	if len(r.Errors) > 0 {
		outcome.Error = r.Errors[0]
	}
	return outcome
}

// Forecast is what a subcall would do if it ran now.
type Forecast struct {
	// Refusal, if set, is why it would be denied; the rest is then empty.
	Refusal *fault.Error
	// Problem, if set, is why it cannot be planned yet. Its Effects are then
	// those that its paths point to.
	Problem *fault.Error
	// Private says that the client may not be shown the Summary, Preview,
	// Effects or Problem unasked.
	Private bool

	Summary       string
	Preview       control.Preview
	Effects       []Foreseen
	Reasons       []string
	Reversibility control.Reversibility
	UndoNote      string
}

// Foreseen is an effect, and whether the policy would ask about it.
type Foreseen struct {
	Effect
	Asks bool
}
