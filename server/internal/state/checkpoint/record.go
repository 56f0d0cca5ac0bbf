package checkpoint

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
)

// Run is a command that has ended.
type Run struct {
	OperationID string
	// ChosenOnly makes undo restore only the files that it is given.
	ChosenOnly bool
	// LastSeen is set if Deskhand was not there at its end: it is the latest time
	// at which the command is known to have run.
	LastSeen time.Time
}

// Record adds to an operation what has changed since a checkpoint, but for
// what Deskhand's other operations did. It returns nil if that is nothing.
func (k *Keeper) Record(ctx context.Context, mark Mark, run Run) (*Report, error) {
	others := sync.OnceValues(func() ([]journal.Step, error) {
		return k.journal.OthersSince(ctx, mark.Taken, run.OperationID)
	})
	c, differences, err := k.compareFiles(ctx, mark, run, others)
	if err != nil {
		return nil, err
	}
	if c.git, err = k.recordGit(ctx, c, differences, run.LastSeen); err != nil {
		return nil, err
	}
	if err := c.git.leaveOut(others); err != nil {
		return nil, err
	}
	c.doubtRemnants(differences)
	c.doubtHolders(differences)
	if !run.LastSeen.IsZero() {
		c.doubtLate(differences, run.LastSeen)
	}
	report := c.report(differences)
	seen := journal.Step{
		Changes: append(c.git.changes, c.restorable(differences)...),
		Git:     c.git.repositories,
		Source:  journal.WhileRun,
		Stays:   report.stays(),
	}
	if run.ChosenOnly {
		seen.Source = journal.WhileJobRan
	}
	if report != nil {
		report.ChosenOnly = run.ChosenOnly
	}
	if !seen.HasChanges() && seen.Stays == "" {
		return report, nil
	}
	k.images.Promised(seen.AllChanges())
	return report, k.journal.Observed(ctx, run.OperationID, seen)
}

// RecordAll is Record for the checkpoints of several folders, with one report.
func (k *Keeper) RecordAll(ctx context.Context, marks []Mark, run Run) (whole *Report, _ error) {
	for _, mark := range marks {
		report, err := k.Record(ctx, mark, run)
		if err != nil {
			return whole, err
		}
		whole = whole.with(report)
	}
	return whole, nil
}

// otherSteps gives what Deskhand's other operations have done since a checkpoint.
type otherSteps func() ([]journal.Step, error)

// compareFiles finds what has changed outside the git folders.
func (k *Keeper) compareFiles(
	ctx context.Context,
	mark Mark,
	run Run,
	others otherSteps,
) (comparison, []*difference, error) {
	if mark.Root == "" {
		none := new(snapshot)
		return comparison{mark: mark, before: none, after: none}, nil, nil
	}
	c, err := k.compare(ctx, mark)
	if err != nil {
		return c, nil, err
	}
	differences := c.differences()
	if len(differences) == 0 {
		return c, nil, nil
	}
	steps, err := others()
	if err != nil {
		return c, nil, err
	}
	var paths []string
	for _, step := range steps {
		// Of two quick commands side by side, either may have made a change that both saw.
		if step.Source == journal.Planned {
			paths = append(paths, fschange.Paths(step.Changes)...)
		} else if run.ChosenOnly {
			paths = append(paths, fschange.Paths(step.FileChanges())...)
		}
	}
	differences = c.without(differences, paths)
	if err := k.forgetMissing(ctx, differences); err != nil {
		return c, nil, err
	}
	differences = c.pairMoves(differences)
	c.doubtOlder(differences)
	return c, differences, k.doubtAnothers(ctx, c, differences, steps, run)
}

// doubtAnothers marks what a command of another task has recorded meanwhile. Either may have made it.
func (k *Keeper) doubtAnothers(
	ctx context.Context,
	c comparison,
	differences []*difference,
	others []journal.Step,
	run Run,
) error {
	if len(others) == 0 {
		return nil
	}
	own, err := k.journal.Operation(ctx, run.OperationID)
	if err != nil {
		return err
	}
	recorded := map[string]bool{}
	for _, step := range others {
		for _, path := range fschange.Paths(step.Changes) {
			recorded[path] = recorded[path] || step.TaskID != own[0].TaskID
		}
	}
	for _, d := range differences {
		if d.doubt == "" && recorded[c.path(d.rel)] {
			d.doubt = fschange.Anothers
		}
	}
	return nil
}

func (k *Keeper) compare(ctx context.Context, mark Mark) (comparison, error) {
	w, err := k.enter(ctx, mark.Root)
	if err != nil {
		return comparison{}, err
	}
	defer w.leave()
	if len(mark.Trees) > 0 && !w.isGit { // it has moved, or Deskhand has started anew
		w.isGit, w.objectLimit = true, k.limits.bytes
	}
	before := w.latest
	if w.saved != mark.Snapshot {
		if before, err = k.load(mark.Snapshot); err != nil {
			return comparison{}, err
		}
	}
	found, err := k.look(ctx, w)
	if err == nil {
		err = k.keep(ctx, w, found)
	}
	return comparison{mark: mark, before: before, after: w.latest}, err
}

// forgetMissing makes sure that no file counts as kept whose image has gone.
func (k *Keeper) forgetMissing(ctx context.Context, differences []*difference) error {
	var hashes []string
	for _, d := range differences {
		if d.before.State.Kind == fschange.File && d.before.isKept() {
			hashes = append(hashes, d.before.State.SHA256)
		}
	}
	missing, err := k.missing(ctx, hashes)
	for _, d := range differences {
		if missing[d.before.State.SHA256] {
			d.before.State.SHA256 = ""
		}
	}
	return err
}

// without drops the differences at or below any of the paths.
func (c comparison) without(differences []*difference, paths []string) []*difference {
	key := func(name string) string { return path.Clean(filepath.ToSlash(fspath.Key(name))) }
	set := map[string]bool{}
	for _, name := range paths {
		set[key(name)] = true
	}
	return slices.DeleteFunc(differences, func(d *difference) bool {
		name := key(c.path(d.rel))
		for !set[name] && path.Dir(name) != name {
			name = path.Dir(name)
		}
		return set[name]
	})
}
