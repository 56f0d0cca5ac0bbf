package tasks

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/work/rewind"
)

type rewindArgs struct {
	InTask
	To    string   `json:"to,omitempty" desc:"The operation_id of the last operation to keep. Default: keep none."`
	Paths []string `json:"paths,omitempty" desc:"Only these files or folders; a repository's .git for its commits."`
}

type rewindData struct {
	TaskID string `json:"task_id"`
	rewind.Data
}

func (ts toolset) rewindTool() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "rewind_task",
		Risk: control.Write,
		Core: true,
		Description: "Takes back one of your tasks as one undoable plan: files, commits, branches, index and stash. " +
			"It keeps later work by others, and names what it leaves.",
		Keywords: "restart scrap abandon everything",
		Uses:     "start over, scrap this whole attempt or approach, take back everything of this task, commits too",
	}, ts.planRewind)
}

func (ts toolset) planRewind(ctx context.Context, call tool.Call, args rewindArgs) (*tool.Plan, error) {
	t, err := ts.find(ctx, call, args.TaskID)
	if err != nil {
		return nil, err
	}
	order, err := ts.rewinds.OfTask(ctx, call.Client(), t, args.To)
	if err != nil {
		return nil, err
	}
	plan, planned, err := ts.rewinds.Plan(ctx, call, order, args.Paths)
	if err != nil {
		return nil, err
	}
	result, data := planned.Result("Rewound ")
	result.Data = rewindData{t.ID, data}
	plan.TakesBack.TaskID = t.ID
	plan.Summary, plan.Run = "Rewind "+order.What, tool.Reply(result)
	return plan, nil
}
