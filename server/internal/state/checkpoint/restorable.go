package checkpoint

import (
	"cmp"
	"path"
	"slices"

	"deskhand/server/internal/host/fs/fschange"
)

// isLost reports whether what stood at a path has gone without a copy.
func (c comparison) isLost(d *difference) bool {
	return !d.movedAway && (!d.before.isKept() || c.before.Skipped[d.rel] && !c.git.restorable[c.path(d.rel)])
}

// restorable returns the changes that undo can take back, in an order in which they could be made.
func (c comparison) restorable(differences []*difference) []fschange.Change {
	// The folders that a move leaves can go only after it, and those that it enters come before.
	left, entered := map[string]bool{}, map[string]bool{}
	var moves []fschange.Change
	for _, d := range differences {
		if d.from != nil {
			addParents(left, d.from.rel)
			addParents(entered, d.rel)
			moves = append(moves, fschange.Change{
				Path:  c.path(d.rel),
				From:  c.path(d.from.rel),
				After: d.after.State,
				Doubt: d.doubtOrIgnored(),
			})
		}
	}
	var removals, opened, emptied, rest []fschange.Change
	for _, d := range differences {
		if d.from != nil || d.movedAway || c.isLost(d) {
			continue
		}
		change := fschange.Change{
			Path:   c.path(d.rel),
			Before: d.before.State,
			After:  d.after.State,
			Doubt:  d.doubtOrIgnored(),
		}
		// A change of kind is a removal and a creation.
		was := change.Before.Kind
		if was != fschange.Absent && (was != fschange.File || change.After.Kind != fschange.File) {
			removal := fschange.Change{Path: change.Path, Before: change.Before, Doubt: change.Doubt}
			if left[d.rel] {
				emptied = append(emptied, removal)
			} else {
				removals = append(removals, removal)
			}
			change.Before = fschange.State{}
		}
		switch {
		case change.Removes() || c.after.Skipped[d.rel] && change.After.Kind == fschange.Dir:
		case entered[d.rel]:
			opened = append(opened, change)
		default:
			rest = append(rest, change)
		}
	}
	slices.Reverse(removals)
	slices.Reverse(emptied)
	return slices.Concat(removals, opened, moves, emptied, rest)
}

func (d *difference) doubtOrIgnored() fschange.Doubt {
	if d.before.Ignored || d.after.Ignored {
		return cmp.Or(d.doubt, fschange.Ignored)
	}
	return d.doubt
}

func addParents(folders map[string]bool, rel string) {
	for dir := path.Dir(rel); dir != "." && !folders[dir]; dir = path.Dir(dir) {
		folders[dir] = true
	}
}
