// Package tasks lets agents and the user see a piece of work as one change, and rewind it.
package tasks

import (
	"context"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/task"
	"deskhand/server/internal/state/undo"
	"deskhand/server/internal/tools/domain"
	"deskhand/server/internal/work/rewind"
)

// Domain plugs the package into the server.
var Domain = domain.Domain{
	Name:   "tasks",
	Access: catalog.Access{Profiles: []string{catalog.Coding, catalog.Git, catalog.Testing}},
	Open:   open,
}

type toolset struct {
	tasks   *task.Store
	rewinds *rewind.Service
	images  *undo.Store
}

func open(_ context.Context, s *domain.Services) (domain.Parts, error) {
	ts := toolset{tasks: s.Tasks, rewinds: s.Rewinds, images: s.UndoStore}
	tools := []*tool.Tool{ts.beginTool(), ts.changesTool(), ts.rewindTool()}
	return domain.Parts{Tools: tools, Routes: ts.routes, Prune: s.Tasks.Prune}, nil
}

// InTask is the argument that names a task.
type InTask struct {
	TaskID string `json:"task_id,omitempty" desc:"Default: your latest."`
}

// find gives the task that a call names, or else the client's latest.
func (ts toolset) find(ctx context.Context, call tool.Call, id string) (task.Task, error) {
	client := call.Client()
	if id != "" {
		return ts.tasks.Get(ctx, client.Owner(), id)
	}
	candidates := ts.tasks.OpenOf(client.Name)
	if len(candidates) > 1 {
		var lines []string
		for _, t := range candidates {
			lines = append(lines, t.ID+" in "+strings.Join(t.Folders, " and "))
		}
		return task.Task{}, fault.Errorf(fault.InvalidArgument, "task_id is needed, since you have several open: %s",
			strings.Join(lines, "; "))
	}
	var err error
	if len(candidates) == 0 {
		candidates, err = ts.tasks.List(ctx, client.Name, 0, 1)
	}
	if err != nil {
		return task.Task{}, err
	}
	if len(candidates) == 0 {
		return task.Task{}, fault.Errorf(fault.NotFound, "you have no task yet").
			WithHint("One begins with begin_task, or with your first change.")
	}
	return candidates[0], nil
}
