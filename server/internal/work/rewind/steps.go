package rewind

import (
	"context"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/reversal"
	"deskhand/server/internal/state/task"
)

// stepsOf gives a task's steps, oldest first, with what may not be its own work marked.
func (s *Service) stepsOf(ctx context.Context, t task.Task) ([]journal.Step, error) {
	steps, err := s.Journal.OfTask(ctx, t.ID)
	markCutShort(steps)
	if len(t.Folders) > 0 {
		markOutside(steps, t.Folders)
	}
	return steps, err
}

// byOperation groups steps, in the order in which their operations began.
func byOperation(steps []journal.Step) (groups [][]journal.Step) {
	places := map[string]int{}
	for _, step := range steps {
		place, isKnown := places[step.OperationID]
		if !isKnown {
			place = len(groups)
			places[step.OperationID] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], step)
	}
	return groups
}

// runningJob gives the id of the job that a step became, or "" if none is running.
func (s *Service) runningJob(step journal.Step) string {
	if !step.Runs {
		return ""
	}
	if record, found := s.Jobs.OfOperation(step.OperationID); found && record.Status.Active() {
		return record.ID
	}
	return ""
}

// markCutShort makes what an operation did across a crash count as a job's changes do.
func markCutShort(steps []journal.Step) {
	wasCutShort := map[string]bool{}
	for _, step := range steps {
		if step.State == opstate.Uncertain || step.Basis == journal.UsersWord {
			wasCutShort[step.OperationID] = true
		}
	}
	for i, step := range steps {
		isInDoubt := step.Source != journal.Planned || step.State == opstate.Uncertain
		if wasCutShort[step.OperationID] && isInDoubt && step.HasChanges() {
			steps[i].Source = journal.WhileJobRan
		}
	}
}

// markOutside marks what changed outside some folders while a command ran. A checkpoint sees the whole workspace.
func markOutside(steps []journal.Step, folders []string) {
	within := reversal.NewChoice(folders)
	holdsAFolder := func(path string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return fspath.Within(path, folder) })
	}
	for _, step := range steps {
		if step.Source == journal.Planned {
			continue
		}
		for i, change := range step.Changes {
			hasOtherDoubt := change.Doubt != "" && change.Doubt != fschange.Ignored
			isOutside := !within.Touches(change) && !holdsAFolder(change.Path)
			if isOutside && !hasOtherDoubt && !gitdir.IsInside(change.Path) {
				step.Changes[i].Doubt = fschange.Anothers
			}
		}
		for i, change := range step.Git {
			step.Git[i].IsAnothers = !within.Covers(change.Root) && !holdsAFolder(change.Root)
		}
	}
}

// slowCommand is long enough for a person to save a file meanwhile.
const slowCommand = 2 * time.Second

// slowCommandNotes warns of the files that a rewind takes back only because they changed during a slow command.
func slowCommandNotes(steps []journal.Step, planned reversal.Reversal) []string {
	began := map[string]time.Time{}
	duringSlow := map[string]bool{}
	for _, step := range steps {
		if step.Source == journal.Planned {
			began[step.OperationID] = step.StartedAt
		} else if step.StartedAt.Sub(began[step.OperationID]) > slowCommand {
			for _, path := range fschange.Paths(step.Changes) {
				duringSlow[path] = true
			}
			for _, change := range step.Git {
				duringSlow[reversal.PathOfRepository(change)] = true
			}
		}
	}
	var paths []string
	for _, file := range planned.Files {
		if file.Undo != control.UndoLeaves && duringSlow[file.Path] {
			paths = append(paths, file.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return []string{
		"These changed while a slow command ran, so some may be your own work: " + fschange.Names(paths, 5) + ".",
	}
}
