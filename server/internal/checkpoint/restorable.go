package checkpoint

import (
	"slices"

	"deskhand/server/internal/host/fschange"
	"deskhand/server/internal/host/fspath"
)

// restorable returns the changes that undo can take back, in an order in which
// they could be made, and counts the rest. A file that was not kept may live on
// under another name: undo then moves it back or leaves it, but never removes it.
func restorable(changes []fschange.Change) (ordered []fschange.Change, lost int) {
	unkept := map[string][]fschange.Change{} // by size and date, which a rename leaves alone
	changes = slices.DeleteFunc(changes, func(c fschange.Change) bool {
		if c.Before.Kind != fschange.File || c.Before.SHA256 != "" {
			return false
		}
		unkept[c.Before.Identity()] = append(unkept[c.Before.Identity()], c)
		lost++
		return true
	})
	var moves []fschange.Change
	arrivals := map[string]int{}
	for _, c := range changes {
		arrivals[c.After.Identity()]++
	}
	changes = slices.DeleteFunc(changes, func(c fschange.Change) bool {
		origins := unkept[c.After.Identity()]
		if len(origins) == 1 && arrivals[c.After.Identity()] == 1 && origins[0].Removes() && c.Before.Kind == fschange.Absent {
			moves = append(moves, fschange.Change{Path: c.Path, From: origins[0].Path, After: c.After})
			lost--
		}
		return len(origins) > 0
	})
	var emptied []fschange.Change // folders that can go only after the moves
	for _, c := range inOrder(changes) {
		if c.Removes() && slices.ContainsFunc(moves, func(move fschange.Change) bool { return fspath.Within(c.Path, move.From) }) {
			emptied = append(emptied, c)
		} else {
			ordered = append(ordered, c)
		}
	}
	return slices.Concat(ordered, moves, emptied), lost
}

// inOrder makes changes that are sorted by path applicable: removals come
// first, children before parents, and a change of kind is a removal and a creation.
func inOrder(changes []fschange.Change) []fschange.Change {
	var removals, rest []fschange.Change
	for _, c := range changes {
		if c.Before.Kind != fschange.Absent && (c.Before.Kind != fschange.File || c.After.Kind != fschange.File) {
			removals = append(removals, fschange.Change{Path: c.Path, Before: c.Before})
			c.Before = fschange.State{}
		}
		if !c.Removes() {
			rest = append(rest, c)
		}
	}
	slices.Reverse(removals)
	return append(removals, rest...)
}
