// Package rewind is the one way to take operations back: one of them, a batch, a
// script, all since a time, or a task. It also reviews tasks.
package rewind

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/state/reversal"
	"deskhand/server/internal/state/task"
	"deskhand/server/internal/state/undo"
)

// Service is safe for concurrent use. All its exported members are required.
type Service struct {
	Gate     *gate.Gate
	Journal  *journal.Journal
	Images   *undo.Store
	Tasks    *task.Store
	Recovery *recovery.Service
	Jobs     *job.Service

	summaries summaryCache
}

// Order says what to take back.
type Order struct {
	// What is for summaries: an operation's own, or `the task "Fix the total"`.
	What string
	// Steps are in the order in which they were made.
	Steps []journal.Step
	// Paths are resolved. Without any, all is taken back.
	Paths []string
	// IsWhole refuses to take back only a part: half of one edit would suit nobody.
	IsWhole  bool
	Warnings []string
	// all, for a task, has the steps that changed nothing too.
	all []journal.Step
}

// Rewind is a planned Order.
type Rewind struct {
	reversal.Reversal
	Order Order
}

// Prepare plans an order, with no regard to policy.
func (s *Service) Prepare(ctx context.Context, order Order) (*Rewind, error) {
	if untouched := untouchedAmong(order.Paths, order.Steps); untouched != "" {
		return nil, fault.Errorf(fault.NotFound, "nothing that would be taken back changed %s", untouched)
	}
	planned, err := reversal.Plan(ctx, s.Images, order.Steps, order.Paths)
	if err != nil {
		return nil, err
	}
	planned.Notes = slices.Concat(order.Warnings, pushedNotes(ctx, planned), planned.Notes)
	return &Rewind{Reversal: planned, Order: order}, nil
}

// untouchedAmong gives the first of some paths at or below which the steps changed nothing, or "".
func untouchedAmong(paths []string, steps []journal.Step) string {
	if len(paths) == 0 {
		return ""
	}
	touched := map[string]bool{}
	touch := func(path string) {
		for key := fspath.Key(path); !touched[key]; key = filepath.Dir(key) {
			touched[key] = true
		}
	}
	var movedFolders []string
	for _, step := range steps {
		for _, change := range step.Changes {
			touch(change.Path)
			touch(cmp.Or(change.From, change.Path))
			if change.From != "" && change.After.Kind == fschange.Dir {
				movedFolders = append(movedFolders, change.From, change.Path)
			}
		}
		for _, change := range step.Git {
			touch(change.Dir)
			touch(reversal.PathOfRepository(change))
		}
	}
	moved := reversal.NewChoice(movedFolders)
	for _, path := range paths {
		if !touched[fspath.Key(path)] && (len(moved) == 0 || !moved.Covers(path)) {
			return path
		}
	}
	return ""
}

// pushedNotes names the commits that go although a remote has them, or else the branches that were pushed to.
func pushedNotes(ctx context.Context, planned reversal.Reversal) (notes []string) {
	for _, change := range gitdir.Net(planned.Git) {
		gone := slices.DeleteFunc(change.Commits, func(commit gitdir.Commit) bool { return !commit.Gone })
		isPushed := pushedAmong(ctx, change.Root, gone)
		var pushed []string
		for _, commit := range gone {
			if isPushed[commit.Hash] {
				pushed = append(pushed, strings.TrimSpace(gitdir.ShortID(commit.Hash)+" "+commit.Subject))
			}
		}
		if len(pushed) > 0 {
			notes = append(notes, "Already pushed, and so still on the remote: "+fschange.Names(pushed, 5)+".")
		}
	}
	if len(notes) == 0 && len(planned.Pushed) > 0 {
		return []string{"What was pushed to " + fschange.Names(planned.Pushed, 5) + " stays there."}
	}
	return notes
}

// pushedAmong knows of no push if git cannot be asked.
func pushedAmong(ctx context.Context, root string, commits []gitdir.Commit) map[string]bool {
	if len(commits) == 0 {
		return nil
	}
	repo, err := git.Open(ctx, root)
	if err != nil {
		return nil
	}
	var hashes []string
	for _, commit := range commits {
		hashes = append(hashes, commit.Hash)
	}
	pushed, _ := repo.Pushed(ctx, hashes)
	return pushed
}

// Refusal says why the rewind must not run: it is all or nothing over the files
// that were named, and over those of an order that IsWhole.
func (r *Rewind) Refusal() *fault.Error {
	named := reversal.NewChoice(r.Order.Paths)
	blocking := func(why control.LeftBecause) []string {
		return slices.DeleteFunc(r.Left(why), func(path string) bool {
			return !r.Order.IsWhole && !named[fspath.Key(path)] && len(r.Changes) > 0
		})
	}
	if conflicts := blocking(control.LeftInConflict); len(conflicts) > 0 {
		return fault.Errorf(fault.Conflict, "undoing it would overwrite later work in %s", fschange.List(conflicts)).
			WithHint("Undo the later changes first, or name the other files in paths (--path, in a terminal).")
	}
	needsAll := r.Order.IsWhole && len(r.Order.Paths) == 0
	if len(r.Left(control.LeftMovedOn)) > 0 && (needsAll || len(r.Changes) == 0) {
		return fault.Errorf(fault.Conflict, "Git has moved on since. %s", strings.Join(r.Notes, " ")).
			WithHint("Undo the later work first, or name only files in paths (--path, in a terminal).")
	}
	if expired := blocking(control.LeftExpired); len(expired) > 0 {
		return fault.Errorf(fault.NotFound, "the earlier content of %s is no longer kept", fschange.List(expired)).
			WithHint("Undo is certain for %.0f hours, and lasts up to %.0f days while there is room.",
				journal.Promise.Hours(), undo.MaxAge.Hours()/24)
	}
	return nil
}

// Warnings name all that is left, in a few lines.
func (r *Rewind) Warnings() (warnings []string) {
	const mostNotes = 20
	byReason := map[string][]string{}
	for _, file := range r.Files {
		reason := file.Why
		if file.Left == control.LeftUnsure || file.Left == control.LeftInUse {
			reason += "; name its path to take it back"
		}
		if reason != "" {
			byReason[reason] = append(byReason[reason], file.Path)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		warnings = append(warnings, "Left alone ("+reason+"): "+fschange.List(byReason[reason])+".")
	}
	return append(warnings, r.Notes[:min(len(r.Notes), mostNotes)]...)
}

// fingerprint is the same for two rewinds that do the same.
func (r *Rewind) fingerprint() string {
	var lines []byte
	for _, change := range r.Changes {
		if change.IsGitsOwn() { // any git status rewrites the index
			continue
		}
		lines = fmt.Appendf(lines, "%q %q %q %q\n", change.Path, change.From, change.Before.Identity(),
			change.After.Identity())
	}
	for _, change := range r.Git {
		lines = fmt.Appendf(lines, "%q %v\n", change.Dir, change.Refs)
		for _, index := range change.Indexes {
			lines = fmt.Appendf(lines, "%s %s\n", index.Before.Digest, index.After.Digest)
		}
	}
	return fschange.Hash(lines)[:16]
}

func (r *Rewind) takeBack() *tool.TakeBack {
	back := &tool.TakeBack{Git: r.Git}
	tasks := map[string]bool{}
	isListed := map[string]bool{}
	for _, step := range r.Order.Steps {
		tasks[step.TaskID] = true
		// One that changes nothing cannot be undone, so it must not stand in the way of undoing an earlier one.
		isEarlierUndo := len(r.Changes) == 0 && (step.UndoneBy != "" || len(step.Undoes) > 0)
		if !r.Partial[step.OperationID] && !isListed[step.OperationID] && !isEarlierUndo {
			back.Undoes = append(back.Undoes, step.OperationID)
		}
		isListed[step.OperationID] = true
	}
	if len(tasks) == 1 {
		back.TaskID = r.Order.Steps[0].TaskID
	}
	return back
}
