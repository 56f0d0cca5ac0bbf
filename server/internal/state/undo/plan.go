package undo

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
)

// Reversal is the changes that take others back.
type Reversal struct {
	Changes []fschange.Change
	// Notes say what it leaves as it is, and why.
	Notes []string
}

// Options adjust a Reversal.
type Options struct {
	// Anyway puts every path back as it was before changes that were cut short,
	// whatever it holds now. What it overwrites is kept like any before-image.
	Anyway bool
	// Observed says that the changes were only seen while a command ran. What
	// their undo removes goes to the trash.
	Observed bool
	// Chosen says that someone has picked them, so those that are fschange.Late count too.
	Chosen bool
}

// Reverse plans taking changes back. It never overwrites later work: if a
// path is not as the changes left it, that is a conflict that names it.
func (s *Store) Reverse(ctx context.Context, changes []fschange.Change, options Options) (Reversal, error) {
	r := reverser{Options: options, images: s, room: s.Room(ctx, fschange.MaxKeptBytes)}
	changes, r.notes = withoutLeft(changes, options.Chosen)
	r.databases = liveDatabases(changes)
	for _, change := range slices.Backward(changes) {
		if err := r.takeBack(ctx, change); err != nil {
			return Reversal{}, err
		}
	}
	if len(r.busy) > 0 {
		r.notes = append(r.notes,
			"Left alone, since git ignores them and another program has gone on writing to them: "+List(r.busy)+".")
	}
	if len(r.conflicts) > 0 {
		slices.Sort(r.conflicts)
		return Reversal{}, fault.Errorf(fault.Conflict, "undoing it would overwrite later work in %s",
			List(slices.Compact(r.conflicts))).
			WithHint("Undo the later changes first, or name the other files in paths (--path, in a terminal).")
	}
	missing, err := s.Renew(ctx, r.needed)
	if err == nil && len(missing) > 0 {
		err = fault.Errorf(fault.NotFound, "the earlier content of %d of its files is no longer kept", len(missing)).
			WithHint("Undo is certain for %.0f hours, and lasts up to %.0f days while there is room.",
				journal.Promise.Hours(), MaxAge.Hours()/24)
	}
	return Reversal{Changes: r.set.Changes(), Notes: r.notes}, err
}

type reverser struct {
	Options
	images    *Store
	room      int64           // in the store, for what the reversal destroys
	databases map[string]bool // files that make sense only together

	set       fschange.Set
	needed    []string
	conflicts []string
	busy      []string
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
	if r.isStillWritten(change, now) {
		r.busy = append(r.busy, change.Path)
		return nil
	}
	if change.From != "" {
		return r.moveBack(ctx, change, now)
	}
	if change.Doubt == fschange.Older && !change.Removes() && now.Matches(change.After) {
		if err := r.setAside(ctx, change.Path); err != nil {
			return err
		}
		now, change.After = fschange.State{}, fschange.State{}
	}
	back := fschange.Change{Path: change.Path, Before: now, After: change.Before}
	back.Recycles = r.Observed && back.Removes()
	asLeft := now.Matches(change.After)
	forced := r.Anyway && isFileOrAbsent(now) && isFileOrAbsent(change.Before)
	switch {
	case now.Matches(change.Before) && (!asLeft || now.Kind == fschange.Absent):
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
	if r.lost+now.Size > r.room {
		// It is too much to keep, and the user's undo asks nobody.
		err := r.set.Add(fschange.Change{Path: change.Path, Before: now, Trash: true})
		if err != nil || back.Removes() {
			return err
		}
		back.Before = fschange.State{}
	}
	r.lost += back.Before.Size
	return r.conflictIfTaken(change.Path, r.set.Add(back))
}

// isStillWritten reports whether a change is to a file such as a running
// server's log, which must not block the undo of the rest.
func (r *reverser) isStillWritten(change fschange.Change, now fschange.State) bool {
	if change.Doubt != fschange.Ignored || r.Chosen || change.From != "" || r.databases[change.Path] {
		return false
	}
	if now.Matches(change.After) {
		return now.Kind == fschange.File && fschange.InUse(change.Path)
	}
	return !now.Matches(change.Before) && change.Before.Kind != fschange.Dir && !change.Removes()
}

// setAside makes way for what a file displaced, without removing that file.
func (r *reverser) setAside(ctx context.Context, path string) error {
	beside := fschange.BesideName(path)
	r.notes = append(r.notes,
		"The file at "+path+" seems older than the command, so it is kept beside it as "+filepath.Base(beside)+".")
	return r.set.Move(ctx, path, beside, false)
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
	case r.Anyway && origin.Kind != fschange.Absent:
		return nil // it was never moved
	case !now.Matches(change.After) && (!r.Anyway || now.Kind != change.After.Kind):
		r.conflicts = append(r.conflicts, change.Path)
		return nil
	}
	return r.conflictIfTaken(change.From, r.set.Move(ctx, change.Path, change.From, false))
}

// conflictIfTaken turns something standing in the way of path into a conflict.
func (r *reverser) conflictIfTaken(path string, err error) error {
	if fault.CodeOf(err) == fault.AlreadyExists {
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
func List(paths []string) string { return fschange.Names(paths, 20) }
