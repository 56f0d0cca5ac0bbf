package workflows

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/work/workflow"
)

// Named is the argument that names a workflow.
type Named struct {
	WorkflowID string `json:"workflow_id"`
}

// Paging is the arguments of a list.
type Paging struct {
	Offset int `json:"offset,omitempty" min:"0"`
	Limit  int `json:"limit,omitempty" min:"1" max:"200" desc:"Default 50."`
}

func pageOf[T any](items []T, paging Paging) tool.Page[T] {
	return tool.PageOf(items, paging.Offset, cmp.Or(paging.Limit, 50))
}

func (ts toolset) readingTools() []*tool.Tool {
	return []*tool.Tool{
		tool.New(tool.Spec{
			Name: "workflow_status",
			Risk: control.Read,
			Description: "Gives a workflow's state, version and steps, with the output of the step that failed. With " +
				"step, it gives that step's own reply. It starts nothing.",
			Keywords: "progress state steps result",
			Uses: "how is the workflow or pipeline going, how far along, progress, which step is it on, has " +
				"it finished, why did it fail",
		}, ts.status),
		tool.New(tool.Spec{
			Name:        "workflow_list",
			Risk:        control.Read,
			Description: "Lists your workflows, newest first. Choose it to find a workflow_id, as after a restart.",
			Keywords:    "pipelines running",
			Uses: "which workflows or pipelines are there, do I have, have run; all past, recent and " +
				"active ones",
		}, ts.list),
		tool.New(tool.Spec{
			Name: "workflow_operations",
			Risk: control.Read,
			Description: "Lists the operations that a workflow's steps, checks and rollback have made, in order. " +
				"get_operation_history gives each in full.",
			Keywords: "history audit changes",
			Uses: "what did the workflow or pipeline actually do or change; its actions, operations, audit " +
				"trail, record, log",
		}, ts.operations),
	}
}

func planRead(summary string, result *tool.Result) *tool.Plan {
	return &tool.Plan{Summary: summary, Effects: inspectOnly, Run: tool.Reply(result)}
}

type statusArgs struct {
	Named
	Step    string `json:"step,omitempty" desc:"Also give this step's data, as reply, and its text."`
	WaitSec int    `json:"wait_sec,omitempty" min:"0" desc:"Wait so long for it to come to rest. At most 45."`
}

func (ts toolset) status(_ context.Context, call tool.Call, args statusArgs) (*tool.Plan, error) {
	return &tool.Plan{
		Summary: "Show " + tool.Cut(args.WorkflowID, 40),
		Effects: inspectOnly,
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			_, result, err := ts.await(ctx, call, args.WorkflowID, args.Step, args.WaitSec)
			return result, err
		},
	}, nil
}

// await reports on a workflow once it is at rest, or the time is up.
func (ts toolset) await(
	ctx context.Context,
	call tool.Call,
	id, step string,
	waitSec int,
) (control.Workflow, *tool.Result, error) {
	const longest = 45
	ctx, stop := context.WithTimeout(ctx, time.Duration(min(waitSec, longest))*time.Second)
	defer stop()
	owner := call.Client().Owner()
	w, err := ts.Workflows.Wait(ctx, owner, id, call.Progress)
	if err != nil {
		return w, nil, err
	}
	reply, err := ts.Workflows.Reply(owner, id, step)
	result := report(w)
	result.Text = reply.Text
	if step != "" {
		result.Data = struct {
			control.Workflow
			Reply json.RawMessage `json:"reply,omitempty"`
		}{w, reply.Data}
	}
	return w, result, err
}

type listArgs struct {
	State control.WorkflowState `json:"state,omitempty" enum:"queued,planning,awaiting_approval,executing,verifying,paused,completed,failed,uncertain,rolled_back,cancelled"`
	Paging
}

func (ts toolset) list(_ context.Context, call tool.Call, args listArgs) (*tool.Plan, error) {
	all := slices.DeleteFunc(ts.Workflows.List(call.Client().Owner()), func(w control.Workflow) bool {
		return args.State != "" && w.State != args.State
	})
	return planRead("List the workflows", &tool.Result{
		Summary: tool.Counted(len(all), "workflow", "workflows"),
		Data:    pageOf(all, args.Paging),
	}), nil
}

type operationsArgs struct {
	Named
	Paging
}

func (ts toolset) operations(_ context.Context, call tool.Call, args operationsArgs) (*tool.Plan, error) {
	all, err := ts.Workflows.Operations(call.Client().Owner(), args.WorkflowID)
	return planRead("List the operations of "+args.WorkflowID, &tool.Result{
		Summary: fmt.Sprintf("%s has made %s", args.WorkflowID, tool.Counted(len(all), "operation", "operations")),
		Data:    pageOf[workflow.Operation](all, args.Paging),
	}), err
}
