package workflows

import (
	"cmp"
	"context"
	"fmt"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/work/workflow"
)

func (ts toolset) steeringTools() []*tool.Tool {
	waiting := func(
		action control.WorkflowAction,
		verb string,
		goal control.WorkflowState,
	) func(context.Context, tool.Call, waitArgs) (*tool.Plan, error) {
		return func(ctx context.Context, call tool.Call, args waitArgs) (*tool.Plan, error) {
			return ts.steer(ctx, call, args.steering(action), steerOptions{
				verb:    verb,
				kind:    tool.Inspect,
				goal:    goal,
				waitSec: *cmp.Or(args.WaitSec, new(45)),
			})
		}
	}
	stopping := func(
		action control.WorkflowAction,
		m steerOptions,
	) func(context.Context, tool.Call, Versioned) (*tool.Plan, error) {
		return func(ctx context.Context, call tool.Call, args Versioned) (*tool.Plan, error) {
			return ts.steer(ctx, call, args.steering(action), m)
		}
	}
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "workflow_execute",
			Risk: control.Destructive,
			Description: "Runs a held, paused or failed workflow from where it stands, and waits for it; one that is " +
				"running is only waited for. Finished steps never run again, and a failure is reported before it is " +
				"tried again. If wait_sec passes first it goes on: call it again.",
			Keywords: "resume continue retry wait",
			Uses: "resume, continue, retry, carry on, run the paused, held or failed workflow or pipeline " +
				"from where it stopped, to the end",
		},
			waiting(control.ExecuteWorkflow, "Run", control.WorkflowCompleted)),
		tool.New(tool.Spec{
			Name:        "workflow_pause",
			Risk:        control.Write,
			Description: "Pauses a workflow once its running steps have ended. workflow_execute goes on from there.",
			Keywords:    "suspend hold",
			Uses: "pause, hold, suspend, freeze the workflow or pipeline for now, temporarily, after this " +
				"step; I will continue later",
		},
			stopping(control.PauseWorkflow, steerOptions{verb: "Pause", kind: tool.Manage, waitSec: 2})),
		tool.New(tool.Spec{
			Name: "workflow_cancel",
			Risk: control.Write,
			Description: "Ends a workflow and the commands that it is running. Its changes stay; workflow_rollback " +
				"takes them back.",
			Keywords: "stop abort",
			Uses:     "cancel, stop, abort, abandon, scrap the workflow or pipeline altogether, for good",
		},
			stopping(control.CancelWorkflow, steerOptions{verb: "Cancel", kind: tool.Manage, waitSec: 20})),
		tool.New(tool.Spec{
			Name: "workflow_rollback",
			Risk: control.Destructive,
			Description: "Takes back the steps of a workflow that is not running, the latest first: by each one's " +
				"compensate call, or else by undoing its file changes. It says what could not be taken back.",
			Keywords: "undo revert compensate",
			Uses:     "undo, revert, roll back, reverse everything that the whole workflow or pipeline did",
		},
			waiting(control.RollBackWorkflow, "Roll back", control.WorkflowRolledBack)),
		tool.New(tool.Spec{
			Name: "workflow_reconcile",
			Risk: control.Write,
			Description: "Settles the step that has left a workflow uncertain: from the evidence as it is now, or, " +
				"with outcome, by asking the user. It runs nothing; the workflow is then paused.",
			Keywords: "uncertain crash settle",
			Uses: "the workflow or pipeline is stuck, uncertain after a crash; sort out, settle, resolve " +
				"whether its interrupted step happened, unblock it",
		}, ts.reconcile),
	}
}

// Versioned names a workflow as the caller last saw it.
type Versioned struct {
	Named
	ExpectedVersion int `json:"expected_version,omitempty" min:"1" desc:"Refuse if the workflow has changed since this version."`
}

func (v Versioned) steering(action control.WorkflowAction) workflow.Steering {
	return workflow.Steering{
		ID:            v.WorkflowID,
		Action:        action,
		WorkflowOrder: control.WorkflowOrder{ExpectedVersion: v.ExpectedVersion},
	}
}

type waitArgs struct {
	Versioned
	WaitSec *int `json:"wait_sec,omitempty" min:"0" desc:"Default and most: 45."`
}

type reconcileArgs struct {
	Versioned
	Outcome control.Resolution `json:"outcome,omitempty" enum:"done,not_done" desc:"What you found. The user is asked to confirm it."`
	Step    string             `json:"step,omitempty" desc:"The step, if several are uncertain."`
}

func (ts toolset) reconcile(ctx context.Context, call tool.Call, args reconcileArgs) (*tool.Plan, error) {
	steering := args.steering(control.ReconcileWorkflow)
	m := steerOptions{verb: "Judge again the uncertain step of", kind: tool.Manage}
	steering.Outcome = args.Outcome
	steering.Step = args.Step
	claim := map[control.Resolution]string{control.Happened: "took", control.DidNotOccur: "did not take"}[args.Outcome]
	if claim != "" {
		m = steerOptions{verb: "Record that the uncertain step " + claim + " effect, in", kind: tool.Extend}
	}
	return ts.steer(ctx, call, steering, m)
}

// steerOptions is how an action is judged and answered.
type steerOptions struct {
	verb string
	kind tool.EffectKind
	// goal, if set, is the state in which the call counts as having succeeded.
	goal    control.WorkflowState
	waitSec int
}

func (ts toolset) steer(
	ctx context.Context,
	call tool.Call,
	steering workflow.Steering,
	m steerOptions,
) (*tool.Plan, error) {
	steering.Owner = call.Client().Owner()
	steering.Ceiling = call.Subcall().Ceiling
	w, err := ts.Workflows.Allows(ctx, steering)
	if err != nil {
		return nil, err
	}
	plan := &tool.Plan{
		Summary:  fmt.Sprintf("%s the workflow %q", m.verb, w.Name),
		Effects:  []tool.Effect{{Kind: m.kind, Target: w.ID}},
		Evidence: recovery.Bookkeeping,
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			if err := ts.Workflows.Steer(ctx, steering); err != nil {
				return nil, err
			}
			w, result, err := ts.await(ctx, call, w.ID, "", m.waitSec)
			if err == nil && m.goal != "" && w.State != m.goal && !w.Active() && w.State != control.WorkflowPaused {
				result.Errors = []*fault.Error{missedGoal(w)}
			}
			return result, err
		},
	}
	if m.goal != "" {
		plan.UndoNote = stepsUndoNote
	}
	for _, step := range w.Steps {
		if step.State == control.WorkflowUncertain && (steering.Step == "" || steering.Step == step.Name) {
			plan.Preview.Notes = append(plan.Preview.Notes,
				fmt.Sprintf("Step %q (%s): %s", step.Name, step.Tool, step.Error.Message))
		}
	}
	return plan, nil
}

// missedGoal is the error of a workflow that has stopped in another state than the call wanted.
func missedGoal(w control.Workflow) *fault.Error {
	failure := &fault.Error{Code: fault.Cancelled, Message: w.Detail}
	if w.State == control.WorkflowUncertain {
		failure.Code = fault.Uncertain
	} else if w.Error != nil {
		failure.Code = w.Error.Code
		failure.Hint = w.Error.Hint
	}
	return failure
}
