package fschange

import (
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/fs/fspath"
)

// Trashing returns the changes with what they delete sent to the system's
// trash instead, each folder as a whole. A file that is moved to another drive
// is still deleted, since the point may be to free its space.
func Trashing(changes []Change) []Change {
	removed := map[string]bool{}
	for _, change := range changes {
		if change.Removes() && !change.Trash {
			removed[change.Path] = true
		}
	}
	if slices.ContainsFunc(changes, func(change Change) bool { return removed[change.CopyOf] }) {
		return changes
	}
	var trashing []Change
	under := map[string][]string{}
	for _, change := range changes {
		if !change.Removes() || change.Trash {
			trashing = append(trashing, change)
			continue
		}
		top := change.Path
		for removed[filepath.Dir(top)] {
			top = filepath.Dir(top)
		}
		if top != change.Path {
			under[top] = append(under[top], change.Path[len(top)+1:])
			continue
		}
		slices.Sort(under[top])
		trashing = append(trashing, Change{Path: top, Before: change.Before, Trash: true, Under: under[top]})
	}
	return trashing
}

// recycling is the set of folders that are deleted by moving them to the trash.
type recycling map[string]bool

func recycledFolders(changes []Change) recycling {
	folders := recycling{}
	for _, change := range changes {
		if change.Recycles && change.Before.Kind == Dir {
			folders[change.Path] = true
		}
	}
	return folders
}

// runLength counts the leading changes that recycle one entry with all below it.
// Those below come first, and the entry itself last.
func (folders recycling) runLength(changes []Change) int {
	top := changes[0].Path
	for folders[filepath.Dir(top)] {
		top = filepath.Dir(top)
	}
	for i, change := range changes {
		if !change.Recycles || !fspath.Within(top, change.Path) {
			break
		}
		if change.Path == top {
			return i + 1
		}
	}
	return 1
}

// recycle makes a run of changes at once, and returns how many it made. On a
// drive with no trash it deletes, since the content is kept for undo.
func recycle(run []Change, tag string, journalled func() error) (made int, _ error) {
	if err := journalled(); err != nil {
		return 0, err
	}
	for _, change := range run {
		if err := atSite(change.Path, tag, func(at site) error { return expect(at.entry, change.Before) }); err != nil {
			return 0, err
		}
	}
	top := run[len(run)-1]
	err := inParent(top.Path, func(_ *fspath.Dir, entry string) error { return moveToTrash(top.Path, entry) })
	if err == nil {
		return len(run), nil
	}
	for _, change := range run {
		if err := change.apply(tag, journalled); err != nil {
			return made, err
		}
		made++
	}
	return made, nil
}
