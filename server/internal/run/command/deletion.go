package command

import (
	"cmp"
	"context"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/checkpoint"
	"deskhand/server/internal/state/netchange"
	"deskhand/server/internal/state/task"
)

// planDeletions adds the effects of what a sandboxed command plainly deletes, where the user would lose something.
func (r *Runner) planDeletions(ctx context.Context, call tool.Call, d *draft, t typed) error {
	disk := visibleDisk{call}
	deletions := t.place.Deletions(disk, t.run.Command.Args)
	if len(deletions) == 0 {
		return nil
	}
	own, err := r.ownWork(ctx, call, t.place.Dir)
	if err != nil {
		return err
	}
	l := &losses{
		call: call, disk: disk, own: own, checkpoints: r.Checkpoints, alsoWritable: d.alsoKept,
		rebuildable: map[string]map[string]bool{}, isLoss: map[string]bool{},
	}
	for _, deletion := range deletions {
		if deletion.Git != nil {
			err = l.addGit(ctx, *deletion.Git)
		} else {
			err = l.addTarget(ctx, deletion.Path, deletion.Reach)
		}
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
	}
	l.addTo(d)
	return nil
}

// ownWork is that of the task which the call would join.
func (r *Runner) ownWork(ctx context.Context, call tool.Call, dir string) (netchange.OwnWork, error) {
	client := call.Client()
	place := task.Place{Path: dir, Workspace: tool.WorkspaceOf(client.Workspaces, dir).Path}
	taskID := cmp.Or(call.Subcall().TaskID, r.Tasks.WouldJoin(client.Name, place))
	if taskID == "" {
		return netchange.OwnWork{}, nil
	}
	steps, err := r.Journal.OfTask(ctx, taskID)
	return netchange.OwnWorkOf(ctx, r.UndoStore, steps), err
}

// losses gathers what a command would take from the user.
type losses struct {
	call        tool.Call
	disk        visibleDisk
	own         netchange.OwnWork
	checkpoints *checkpoint.Keeper
	// alsoWritable are the folders beside the workspaces that the command may change.
	alsoWritable []string
	// rebuildable has the set of such folders for each workspace that has been looked at.
	rebuildable map[string]map[string]bool
	// isLoss has the answer for each path that has been judged, since a command may name one twice.
	isLoss map[string]bool
	// found has each folder before what lies in it.
	found []loss
}

// loss is one effect, with its line in the pop-up.
type loss struct {
	effect tool.Effect
	line   string
	// commit is the hash of what is dropped, if that is no file.
	commit string
}

// addTo puts the losses before the policy and the user.
func (l *losses) addTo(d *draft) {
	var topmost string
	for _, found := range l.found {
		d.plan.Effects = append(d.plan.Effects, found.effect)
		d.plan.Preview.Files = append(d.plan.Preview.Files, found.line)
		if found.commit != "" {
			d.plan.Pin = fschange.Hash([]byte(d.plan.Pin + found.commit)) // an Allow holds for these commits only
			continue
		}
		path := found.effect.Target
		if !l.call.Listable(path) { // a listing would not name it
			d.plan.ForUserOnly = true
		}
		if topmost == "" || !fspath.Within(topmost, path) {
			d.request.Deletes = append(d.request.Deletes, path)
			topmost = path
		}
	}
}
