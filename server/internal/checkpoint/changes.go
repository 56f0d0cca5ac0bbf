package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/host/fschange"
	"deskhand/server/internal/host/fspath"
)

// Report is what changed while a command ran, whoever changed it.
type Report struct {
	Count int      `json:"count"`
	Items []Change `json:"items"` // the first few, files before folders
	// NotRestorable counts the files whose earlier content was not kept.
	NotRestorable int `json:"not_restorable,omitempty"`
	// Partial says that the workspace outgrew the limit, so new files are missing.
	Partial bool `json:"partial,omitempty"`
	// ChosenOnly says that undo restores only the files that it is given.
	ChosenOnly bool `json:"chosen_only,omitempty"`
}

// Change is one line of a Report.
type Change struct {
	Path   string `json:"path"`
	Change string `json:"change"` // created, modified or deleted
}

const reportedItems = 25

// Record adds to an operation what has changed since a checkpoint, but for
// what Deskhand's other operations did. It returns nil if that is nothing.
func (k *Keeper) Record(ctx context.Context, mark Mark, operationID string, chosenOnly bool) (*Report, error) {
	changes, partial, err := k.since(ctx, mark)
	if err != nil || len(changes) == 0 && !partial {
		return nil, err
	}
	others, err := k.journal.ChangedSince(ctx, mark.Taken, operationID)
	if err != nil {
		return nil, err
	}
	if changes = without(changes, others); len(changes) == 0 && !partial {
		return nil, nil
	}
	report := describe(changes)
	report.Partial, report.ChosenOnly = partial, chosenOnly
	changes, report.NotRestorable = restorable(changes)
	return report, k.journal.Observed(ctx, operationID, changes, chosenOnly)
}

// since returns one change a path, sorted by path.
func (k *Keeper) since(ctx context.Context, mark Mark) (changes []fschange.Change, partial bool, err error) {
	w, err := k.enter(ctx, mark.Root)
	if err != nil {
		return nil, false, err
	}
	defer w.leave()
	before := w.latest
	if w.saved != mark.Snapshot {
		if before, err = k.load(mark.Snapshot); err != nil {
			return nil, false, err
		}
	}
	found, err := k.look(ctx, w)
	if err != nil {
		return nil, false, err
	}
	after := new(snapshot)
	if !found.overLimit {
		if err := k.keep(ctx, w, found); err != nil {
			return nil, false, err
		}
		after = w.latest
	}
	if after == before {
		return nil, false, nil
	}
	for rel, old := range before.Files {
		now, seen := after.Files[rel]
		if !seen { // it may merely be ignored now, or not have been reached
			if now.State, err = observe(found.path(rel), old.State); err != nil {
				continue
			}
		}
		if differ(old.State, now.State) {
			changes = append(changes, fschange.Change{Path: found.path(rel), Before: old.State, After: now.State})
		}
	}
	for rel, now := range after.Files {
		if _, known := before.Files[rel]; !known && !atOrBelow(before.Skipped, rel) && differ(fschange.State{}, now.State) {
			changes = append(changes, fschange.Change{Path: found.path(rel), After: now.State})
		}
	}
	slices.SortFunc(changes, func(a, b fschange.Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, found.overLimit, nil
}

// observe reads a file only if it may have changed.
func observe(name string, old fschange.State) (fschange.State, error) {
	// What lies behind a folder that became a link, or is now spelled in another case, is not this file.
	resolved, err := fspath.Resolve(name, fspath.Options{KeepLastLink: true, MayReach: func(p string) bool { return fspath.Within(p, name) }})
	if errors.Is(err, fs.ErrPermission) {
		return fschange.State{}, err
	} else if resolved != name {
		return fschange.State{}, nil
	}
	if now, err := fschange.Stat(name); err != nil || now.Matches(old) {
		return now, err
	}
	return fschange.Observe(name)
}

func differ(before, after fschange.State) bool {
	if before.Kind == fschange.Special || before.Kind == fschange.Absent && after.Kind == fschange.Special {
		return false // sockets and FIFOs come and go with their programs
	}
	return !before.Matches(after) || before.Kind == fschange.File && before.Mode != after.Mode
}

// atOrBelow reports whether a set holds a path with slashes, or a folder above it.
func atOrBelow(set map[string]bool, name string) bool {
	for ; !set[name]; name = path.Dir(name) {
		if path.Dir(name) == name {
			return false
		}
	}
	return true
}

func without(changes []fschange.Change, paths []string) []fschange.Change {
	key := func(name string) string { return path.Clean(filepath.ToSlash(fspath.Key(name))) }
	set := map[string]bool{}
	for _, name := range paths {
		set[key(name)] = true
	}
	return slices.DeleteFunc(changes, func(c fschange.Change) bool { return atOrBelow(set, key(c.Path)) })
}

func describe(changes []fschange.Change) *Report {
	var files, folders []Change
	for _, c := range changes {
		item := Change{Path: c.Path, Change: "modified"}
		if c.Before.Kind == fschange.Absent {
			item.Change = "created"
		} else if c.Removes() {
			item.Change = "deleted"
		}
		if c.Before.Kind == fschange.Dir || c.After.Kind == fschange.Dir {
			folders = append(folders, item)
		} else {
			files = append(files, item)
		}
	}
	items := slices.Concat(files, folders)
	return &Report{Count: len(items), Items: append([]Change{}, items[:min(len(items), reportedItems)]...)}
}
