package tasks

import (
	"context"
	"os"
	"strings"
	"unicode/utf8"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/activity"
)

const (
	maxTitle   = 200
	maxFolders = 20
)

type beginArgs struct {
	Title   string   `json:"title" desc:"What the user asked for, in a few words."`
	Folders []string `json:"folders,omitempty" desc:"Where you will work. Default: the workspace."`
}

type beginData struct {
	TaskID  string   `json:"task_id"`
	Folders []string `json:"folders,omitempty"`
}

func (ts toolset) beginTool() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "begin_task",
		Risk: control.Read,
		Core: true,
		Description: "Starts a task: call it before the first change for each new request. The user can then " +
			"review all that follows as one diff, and rewind it.",
		Keywords: "start checkpoint savepoint title group",
		Uses:     "start, name a new piece of work; set a checkpoint or restore point to go back to later",
	}, ts.planBegin)
}

func (ts toolset) planBegin(_ context.Context, call tool.Call, args beginArgs) (*tool.Plan, error) {
	title := activity.Redact(strings.Join(strings.Fields(args.Title), " "))
	if title == "" || utf8.RuneCountInString(title) > maxTitle {
		return nil, fault.Errorf(fault.InvalidArgument, "a title has 1 to %d characters", maxTitle)
	}
	folders, err := foldersOf(call, args.Folders)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, _ string) (*tool.Result, error) {
		begun, err := ts.tasks.Begin(ctx, call.Client().Name, title, folders)
		return &tool.Result{Summary: "Began the task: " + title, Data: beginData{begun.ID, folders}}, err
	}
	return &tool.Plan{Summary: "Begin the task: " + title, Effects: []tool.Effect{{Kind: tool.Inspect}}, Run: run}, nil
}

func foldersOf(call tool.Call, typed []string) (folders []string, _ error) {
	if len(typed) > maxFolders {
		return nil, fault.Errorf(fault.TooLarge, "%d folders were given; the limit is %d", len(typed), maxFolders)
	}
	for _, path := range typed {
		folder, err := call.Path(path, tool.Locate)
		if err != nil {
			return nil, err
		}
		// It may be missing, since the task may be to make it.
		if info, err := os.Stat(folder); err == nil && !info.IsDir() {
			return nil, fault.Errorf(fault.InvalidArgument, "%s is not a folder", folder)
		}
		folders = append(folders, folder)
	}
	if len(folders) > 0 {
		return folders, nil
	}
	for _, workspace := range call.Client().Workspaces {
		folders = append(folders, workspace.Path)
	}
	if len(folders) > 1 {
		return nil, fault.Errorf(fault.InvalidArgument, "folders is needed, since there are several workspaces: %s",
			strings.Join(folders, ", "))
	}
	return folders, nil
}
