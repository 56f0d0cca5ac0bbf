// Package recovery holds the tools for operations that a crash left uncertain.
package recovery

import (
	"context"
	"fmt"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/recovery"
)

const shownChanges = 50

type toolset struct{ *recovery.Service }

func tools(service *recovery.Service) []*tool.Tool {
	ts := toolset{service}
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "list_uncertain_operations",
			Risk: control.Read,
			Description: "Lists your operations that a crash cut short and whose outcome is not known. Check it " +
				"after Deskhand has restarted unexpectedly.",
			Keywords: "crash interrupted restart",
			Uses: "after a crash, power cut, outage or reboot, was anything left half done, unfinished, " +
				"interrupted, in limbo, unresolved, unknown; loose ends",
		}, ts.planList),
		tool.New(tool.Spec{
			Name: "inspect_uncertain_operation",
			Risk: control.Read,
			Description: "Shows what an uncertain operation tried, and the evidence. Read it, and look at the files " +
				"yourself, before you repeat anything.",
			Keywords: "crash interrupted restart",
			Uses: "details, evidence about that interrupted, half-finished operation; what was it doing or " +
				"trying when it crashed, how far did it get; examine, look into",
		}, ts.planInspect),
		tool.New(tool.Spec{
			Name: "reconcile_operation",
			Risk: control.Write,
			Description: "Judges an uncertain operation again from the evidence as it is now, and settles it if that " +
				"is clear. It runs nothing and changes no file.",
			Keywords: "crash interrupted restart",
			Uses: "check again, recheck, re-evaluate, work out, figure out whether the interrupted operation " +
				"really went through; settle or resolve it automatically from the disk",
		}, ts.planReconcile),
		tool.New(tool.Spec{
			Name: "acknowledge_uncertain_operation",
			Risk: control.Destructive,
			Description: "Asks the user to confirm that an uncertain operation did or did not happen. Once they " +
				"agree, the same call may be made again.",
			Keywords: "crash interrupted restart",
			Uses: "I checked myself and it did or did not happen, go through; mark, confirm the interrupted " +
				"operation as done, not done or handled; clear, dismiss the warning; take my word",
		}, ts.planAcknowledge),
		tool.New(tool.Spec{
			Name: "get_operation_history",
			Risk: control.Read,
			Description: "Shows each step of one of your operations: what it changed, how it ended, and whether it " +
				"was undone. Use it to learn whether a call took effect.",
			Keywords: "crash interrupted restart",
			Uses: "what exactly happened in that operation, step by step; its record, trail, timeline, " +
				"journal; did it take effect, was it undone",
		}, ts.planHistory),
	}
}

type operationArgs struct {
	OperationID string `json:"operation_id"`
}

type stepData struct {
	Tool      string        `json:"tool"`
	Summary   string        `json:"summary"`
	State     opstate.State `json:"state"`
	StartedAt time.Time     `json:"started_at"`
	Evidence  []string      `json:"evidence,omitempty"`
	Changes   []string      `json:"changes,omitempty"`
	Count     int           `json:"count,omitempty"`
	UndoneBy  string        `json:"undone_by,omitempty"`
}

func dataOf(step journal.Step) stepData {
	data := stepData{
		Tool:      step.Tool,
		Summary:   step.Summary,
		State:     step.State,
		StartedAt: step.StartedAt,
		Evidence:  step.Findings,
		Count:     len(step.Changes),
		UndoneBy:  step.UndoneBy,
	}
	for _, change := range step.Changes[:min(len(step.Changes), shownChanges)] {
		data.Changes = append(data.Changes, change.Line())
	}
	return data
}

// planRead is the plan of a tool that shows the client its own records.
func planRead(summary string, result *tool.Result) *tool.Plan {
	return &tool.Plan{Summary: summary, Effects: []tool.Effect{{Kind: tool.Inspect}}, Run: tool.Reply(result)}
}

func (ts toolset) planList(ctx context.Context, call tool.Call, _ struct{}) (*tool.Plan, error) {
	list, err := ts.Uncertain(ctx, call.Client().Name)
	return planRead("List uncertain operations", &tool.Result{
		Summary: fmt.Sprintf("%d uncertain operations", len(list)),
		Data:    tool.Page[control.Uncertain]{Items: list},
	}), err
}

func (ts toolset) uncertain(ctx context.Context, call tool.Call, id string) (journal.Step, error) {
	steps, err := ts.Journal.OperationOf(ctx, call.Client().Owner(), id)
	if err != nil {
		return journal.Step{}, err
	}
	return recovery.Find(steps)
}

func (ts toolset) planInspect(ctx context.Context, call tool.Call, args operationArgs) (*tool.Plan, error) {
	step, err := ts.uncertain(ctx, call, args.OperationID)
	if err != nil {
		return nil, err
	}
	return planRead("Inspect "+step.OperationID, verdict(step)), nil
}

func verdict(step journal.Step) *tool.Result {
	result := &tool.Result{
		Summary: fmt.Sprintf("%s is %s: %s", step.OperationID, step.State, step.Summary),
		Data:    dataOf(step),
	}
	if step.State == opstate.Uncertain {
		result.NextActions = []string{"Find out whether it took effect, then call acknowledge_uncertain_operation. " +
			"Do not repeat it before that."}
	}
	return result
}

// planSettle is the plan of a tool that changes what the journal says of a step.
func planSettle(
	summary string,
	kind tool.EffectKind,
	step journal.Step,
	settle func(context.Context) (journal.Step, error),
) *tool.Plan {
	return &tool.Plan{
		Summary:  summary,
		Effects:  []tool.Effect{{Kind: kind, Target: step.OperationID}},
		Evidence: recovery.Bookkeeping,
		Preview:  control.Preview{Files: dataOf(step).Changes, Notes: step.Findings},
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			settled, err := settle(ctx)
			return verdict(settled), err
		},
	}
}

func (ts toolset) planReconcile(ctx context.Context, call tool.Call, args operationArgs) (*tool.Plan, error) {
	step, err := ts.uncertain(ctx, call, args.OperationID)
	return planSettle("Judge again: "+step.Summary, tool.Manage, step, func(ctx context.Context) (journal.Step, error) {
		return ts.Reconcile(ctx, step.OperationID)
	}), err
}

type acknowledgeArgs struct {
	operationArgs
	Outcome opstate.State `json:"outcome,omitempty" enum:"done,not_done" desc:"What you found. Default done."`
}

func (ts toolset) planAcknowledge(ctx context.Context, call tool.Call, args acknowledgeArgs) (*tool.Plan, error) {
	step, err := ts.uncertain(ctx, call, args.OperationID)
	outcome, claim := opstate.Done, "happened"
	if args.Outcome == opstate.NotDone {
		outcome, claim = opstate.NotDone, "did not happen"
	}
	return planSettle(fmt.Sprintf("Record that this %s: %s", claim, step.Summary), tool.Extend,
		step, func(ctx context.Context) (journal.Step, error) {
			return ts.Settle(ctx, step.OperationID, outcome)
		}), err
}

func (ts toolset) planHistory(ctx context.Context, call tool.Call, args operationArgs) (*tool.Plan, error) {
	steps, err := ts.Journal.OperationOf(ctx, call.Client().Owner(), args.OperationID)
	if err != nil {
		return nil, err
	}
	var page tool.Page[stepData]
	for _, step := range steps {
		page.Items = append(page.Items, dataOf(step))
	}
	return planRead("Show the history of "+args.OperationID, &tool.Result{
		Summary: journal.Summarize(steps),
		Data:    page,
	}), nil
}
