package gate

import (
	"cmp"
	"context"
	"slices"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/task"
)

// place is where the call works: at its first path that lies in a workspace, or else at its first path.
func (p *prepared) place() (place task.Place) {
	var paths []string
	for _, part := range p.parts() {
		if part.plan != nil && len(part.plan.Changes) > 0 {
			paths = append(paths, part.plan.Changes[0].Path)
		}
		for _, effect := range part.handle.allReads() {
			if effect.NamesPath() {
				paths = append(paths, effect.Target)
			}
		}
	}
	for _, path := range paths {
		if workspace := tool.WorkspaceOf(p.handle.rules.Client.Workspaces, path).Path; workspace != "" {
			return task.Place{Path: path, Workspace: workspace}
		}
		place.Path = cmp.Or(place.Path, path)
	}
	return place
}

func (c *call) keepTaskOpen(p *prepared) {
	if c.subcall.TaskID == "" {
		c.Tasks.NoteCall(c.caller.Client, p.place().Path)
	}
}

// joinTask gives a step its task. All the steps of an operation have the same one.
func (c *call) joinTask(ctx context.Context, p *prepared, step *journal.Step) (err error) {
	back := p.plan.TakesBack
	switch {
	case c.taskID != "":
	case back != nil && back.TaskID != "":
		c.taskID = back.TaskID
	case c.subcall.TaskID != "":
		c.taskID = c.subcall.TaskID
		err = c.Tasks.JoinOwn(ctx, c.taskID, c.caller.Client, c.Activity.Redact(c.subcall.TaskTitle), p.place())
	case back != nil: // it spans several tasks, and is one by itself
		c.taskID = store.NewID("task")
		err = c.Tasks.JoinOwn(ctx, c.taskID, c.caller.Client, step.Summary, p.place())
	default:
		c.taskID, err = c.Tasks.Join(ctx, c.caller.Client, p.place())
	}
	step.TaskID = c.taskID
	if err != nil {
		c.taskID = ""
	}
	return err
}

// stays names what the plan does that no rewind takes back.
func (p *prepared) stays() string {
	stays := p.plan.Stays
	for _, effect := range p.plan.Effects {
		stays = cmp.Or(stays, effect.Kind.Row().Stays)
	}
	if p.noRoomForUndo {
		return tool.Irreversible.Row().Stays
	}
	if slices.ContainsFunc(p.plan.Changes, func(change fschange.Change) bool { return change.Trash }) {
		return "a delete that went to the system's trash"
	}
	return stays
}
