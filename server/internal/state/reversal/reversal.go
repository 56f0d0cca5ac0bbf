// Package reversal plans taking journalled steps back, as one list of changes.
//
// It plays the steps backwards on a tree that starts as the disk is now
// (tree.go, stepback.go, git.go). It then compares that tree with the disk,
// path by path, and decides what is left alone (compare.go, leave.go). Last it orders the
// difference into changes (order.go). So a file is written once, however many
// steps changed it.
package reversal

import (
	"context"
	"fmt"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/undo"
)

// Reversal is the changes that take others back.
type Reversal struct {
	Changes []fschange.Change
	// Git says what they do to repositories, so that they can be taken back in turn.
	Git []gitdir.Change
	// Files say the same for people, and name what is left.
	Files []control.ChangedFile
	// Notes say what else stays as it is, and why.
	Notes []string
	// Pushed names the branches of remotes that the steps pushed to.
	Pushed []string
	// Partial has the operations of which something is left that could be taken back later.
	Partial map[string]bool
}

// Left lists the paths that are left for a reason.
func (r Reversal) Left(why control.LeftBecause) (paths []string) {
	for _, file := range r.Files {
		if file.Left == why {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Plan plans taking steps back, at some paths or, with none, at all. It never
// overwrites later work: edits to other lines are merged, and a file that truly
// conflicts is left. What changed during a job, or after a crash, is left too
// unless its path is chosen. An uncertain step's paths are put back whatever they hold.
func Plan(ctx context.Context, images *undo.Store, oldestFirst []journal.Step, paths []string) (Reversal, error) {
	r := &reverser{
		ctx: ctx, images: images, chosen: NewChoice(paths), partial: map[string]bool{},
		movedOn:       map[string]string{},
		restoresDates: len(oldestFirst) == 1,
	}
	if err := r.findRepositories(oldestFirst); err != nil {
		return Reversal{}, err
	}
	for _, step := range slices.Backward(oldestFirst) {
		if err := r.takeBackStep(step); err != nil {
			return Reversal{}, err
		}
	}
	if err := r.takeBackGit(func(*repository) bool { return true }); err != nil {
		return Reversal{}, err
	}
	places, err := r.compareWithDisk()
	if err != nil {
		return Reversal{}, err
	}
	changes, err := r.order(places)
	if err != nil {
		return Reversal{}, err
	}
	reversal := Reversal{
		Changes: changes, Files: r.describe(places), Notes: r.notes, Pushed: r.pushed, Partial: r.partial,
	}
	err = r.addRepositories(&reversal, places)
	return reversal, err
}

type reverser struct {
	ctx    context.Context //nolint:containedctx // it lives for one call
	images *undo.Store
	chosen Choice
	// restoresDates makes a file change even if only its date is to go back.
	restoresDates bool

	tree         tree
	repositories []*repository
	kept         []*keptFolder
	notes        []string
	pushed       []string
	partial      map[string]bool
	// movedOn has an operation for each repository, by its path, of which something is left for later work.
	movedOn map[string]string
}

func (r *reverser) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}
