package gitdir

import (
	"cmp"
	"slices"
)

// NewStashes lists the ids of the stashes that the change added.
func (c Change) NewStashes() (ids []string) {
	move := c.moveOf(stashRef)
	before := parseLog(move.Before)
	for _, entry := range parseLog(move.After) {
		if !slices.ContainsFunc(before, func(old logEntry) bool { return old.id == entry.id }) {
			ids = append(ids, entry.id)
		}
	}
	return ids
}

// HeadMove gives the revisions that the work tree at Root had checked out before and after the change.
// They are the same if it has stayed where it was.
func (c Change) HeadMove() (before, after string) {
	head := c.moveOf(c.Checkout.Head)
	before = cmp.Or(branchOf(head.Before), head.Before, c.Checkout.Branch)
	after = cmp.Or(branchOf(head.After), head.After, c.Checkout.Branch)
	return cmp.Or(c.moveOf(before).Before, before), cmp.Or(c.moveOf(after).After, after)
}

// moveOf is the zero Move for a ref that has not moved.
func (c Change) moveOf(name string) Move {
	if at := slices.IndexFunc(c.Refs, func(move Move) bool { return move.Name == name }); at >= 0 {
		return c.Refs[at]
	}
	return Move{}
}
