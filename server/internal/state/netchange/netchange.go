// Package netchange finds what some steps changed, all in all, and shows it as
// a diff. It works from the journal and the undo store, so it still knows when
// the files have moved on.
package netchange

import (
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/undo"
)

// File is one that is not as it was.
type File struct {
	Path string
	// From is where it was, if it has moved.
	From          string
	Before, After fschange.State
	// Unsure says that some of it may be someone else's work.
	Unsure bool

	// before is the earlier content, where no stored version has it.
	before []byte
	// planned gives the later content of a change that is not made yet.
	planned fschange.Content
}

// View is the file in a task's review.
func (f File) View() control.TaskFile {
	view := control.TaskFile{Path: f.Path, From: f.From, Change: "modified", Unsure: f.Unsure}
	switch {
	case f.From != "":
		view.Change = "moved"
	case f.Before.Kind == fschange.Absent:
		view.Change = "created"
	case f.After.Kind == fschange.Absent:
		view.Change = "deleted"
	}
	return view
}

// Of gives the files that differ after some steps, in the order of their paths.
// What others changed between two of the steps is no part of it.
func Of(ctx context.Context, images *undo.Store, oldestFirst []journal.Step) []File {
	t := tracker{live: map[string]*history{}}
	for _, step := range oldestFirst {
		if step.State != opstate.Done {
			continue
		}
		for _, change := range step.FileChanges() {
			t.add(change, step.Source == journal.WhileJobRan || change.IsUnsure())
		}
	}
	return t.files(ctx, images)
}

// OfPlan is Of for changes that are not made yet.
func OfPlan(ctx context.Context, images *undo.Store, changes []fschange.Change) []File {
	return Of(ctx, images, []journal.Step{{State: opstate.Done, Changes: changes}})
}
