package undo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/host/fschange"
	"deskhand/server/internal/host/fspath"
)

// Reversal is the changes that take others back.
type Reversal struct {
	Changes []fschange.Change
	// Notes say what it leaves as it is, and why.
	Notes []string
}

// Reverse plans taking changes back. It never overwrites later work: if a
// path is not as the changes left it, that is a conflict that names it.
func (s *Images) Reverse(ctx context.Context, changes []fschange.Change) (Reversal, error) {
	return s.reverse(ctx, changes, false)
}

// ReverseAnyway plans putting every path back as it was before changes that
// were cut short, whatever it holds now. What it overwrites is kept like any
// other before-image.
func (s *Images) ReverseAnyway(ctx context.Context, changes []fschange.Change) (Reversal, error) {
	return s.reverse(ctx, changes, true)
}

func (s *Images) reverse(ctx context.Context, changes []fschange.Change, anyway bool) (Reversal, error) {
	r := reverser{images: s, anyway: anyway}
	for _, change := range slices.Backward(changes) {
		if err := r.takeBack(ctx, change); err != nil {
			return Reversal{}, err
		}
	}
	if len(r.conflicts) > 0 {
		slices.Sort(r.conflicts)
		return Reversal{}, control.Errorf(control.Conflict, "undoing it would overwrite later work in %s", List(slices.Compact(r.conflicts))).
			WithHint("Undo the later changes first, or name the other files in paths (--path, in a terminal).")
	}
	missing, err := s.Renew(ctx, r.needed)
	if err == nil && len(missing) > 0 {
		err = control.Errorf(control.NotFound, "the earlier content of %d of its files is no longer kept", len(missing)).
			WithHint("Before-images are kept for %.0f days and up to %d GiB.", MaxAge.Hours()/24, MaxBytes>>30)
	}
	return Reversal{Changes: r.set.Changes(), Notes: r.notes}, err
}

type reverser struct {
	images *Images
	anyway bool

	set       fschange.Set
	needed    []string
	conflicts []string
	notes     []string
	lost      int64 // bytes that the reversal must itself keep
}

func (r *reverser) takeBack(ctx context.Context, change fschange.Change) error {
	switch {
	case change.Trash:
		r.notes = append(r.notes, change.Path+" is in the system's trash; restore it from there.")
		return nil
	case !change.Restorable():
		r.notes = append(r.notes, change.Path+" was "+fschange.Special.Noun()+", and does not come back.")
		return nil
	}
	now, err := r.set.Observe(change.Path)
	if err != nil {
		return err
	}
	if change.From != "" {
		return r.moveBack(ctx, change, now)
	}
	back := fschange.Change{Path: change.Path, Before: now, After: change.Before}
	asLeft := now.Matches(change.After)
	forced := r.anyway && isFileOrAbsent(now) && isFileOrAbsent(change.Before)
	switch {
	case !asLeft && now.Matches(change.Before):
		return nil // it is back already
	case !asLeft && !forced:
		r.conflicts = append(r.conflicts, change.Path)
		return nil
	case now.Kind == fschange.Dir && r.holdsAnything(change.Path):
		r.notes = append(r.notes, "The folder "+change.Path+" stays, since other files lie in it.")
		return nil
	case back.After.Kind == fschange.File:
		if now.Kind == fschange.File && (change.After.Mode == 0 || change.After.Mode == change.Before.Mode) {
			// The change left these alone, so any difference is later work.
			back.After.Mode, back.After.Owner, back.After.Attributes = now.Mode, now.Owner, now.Attributes
		}
		if now.Kind == fschange.File && change.After.Mode == 0 {
			back.After.Extended = nil // an edit keeps them, and so does its undo
		}
		back.Content = r.contentBefore(ctx, change)
	}
	if r.lost+now.Size > fschange.MaxKeptBytes {
		// It is too much to keep, and the user's undo asks nobody.
		if err := r.set.Add(fschange.Change{Path: change.Path, Before: now, Trash: true}); err != nil || back.Removes() {
			return err
		}
		back.Before = fschange.State{}
	}
	r.lost += back.Before.Size
	return r.conflictIfTaken(change.Path, r.set.Add(back))
}

// contentBefore is where the bytes come from that a change's file held.
func (r *reverser) contentBefore(ctx context.Context, change fschange.Change) fschange.Content {
	if change.Appends {
		return fschange.Prefix(r.set.ContentOf(change.Path), change.Before.Size)
	}
	r.needed = append(r.needed, change.Before.SHA256)
	return r.images.Content(ctx, change.Before.SHA256)
}

func (r *reverser) moveBack(ctx context.Context, change fschange.Change, now fschange.State) error {
	origin, err := r.set.Stat(change.From)
	switch {
	case err != nil:
		return err
	case r.anyway && origin.Kind != fschange.Absent:
		return nil // it was never moved
	case !now.Matches(change.After) && (!r.anyway || now.Kind != change.After.Kind):
		r.conflicts = append(r.conflicts, change.Path)
		return nil
	}
	return r.conflictIfTaken(change.From, r.set.Move(ctx, change.Path, change.From, false))
}

// conflictIfTaken turns something standing in the way of path into a conflict.
func (r *reverser) conflictIfTaken(path string, err error) error {
	if control.CodeOf(err) == control.AlreadyExists {
		r.conflicts = append(r.conflicts, path)
		return nil
	}
	return err
}

// holdsAnything reports whether a folder has entries after the changes so far.
func (r *reverser) holdsAnything(dir string) bool {
	entries, err := os.ReadDir(dir)
	return err != nil || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		state, err := r.set.Stat(filepath.Join(dir, entry.Name()))
		return err != nil || state.Kind != fschange.Absent
	})
}

func isFileOrAbsent(state fschange.State) bool {
	return state.Kind == fschange.File || state.Kind == fschange.Absent
}

// Select keeps the changes at or below any of the paths.
func Select(changes []fschange.Change, paths []string) []fschange.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change fschange.Change) bool {
		return !slices.ContainsFunc(paths, func(path string) bool {
			return fspath.Within(path, change.Path) || change.From != "" && fspath.Within(path, change.From)
		})
	})
}

// List names some paths in a sentence.
func List(paths []string) string {
	const shown = 20
	if len(paths) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:shown], ", "), len(paths)-shown)
	}
	return strings.Join(paths, ", ")
}
