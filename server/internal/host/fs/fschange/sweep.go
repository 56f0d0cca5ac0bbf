package fschange

import "os"

// ReturnDisplaced puts back each entry that a crash left moved aside, if its name
// is still free. Call it before Survey, which would blame the gap on another program.
func ReturnDisplaced(changes []Change, tag string) {
	eachLeftover(changes, tag, func(_ Change, at site) {
		_ = renameNew(at.aside, at.entry) // most are not there
	})
}

// Sweep removes the hidden files that a crash left beside the changes. One that
// may hold another program's save gets a visible name instead.
func Sweep(changes []Change, tag string) {
	eachLeftover(changes, tag, func(change Change, at site) {
		for _, hidden := range []string{at.staged, at.aside} {
			if _, err := os.Lstat(hidden); err == nil {
				change.sweep(at, hidden)
			}
		}
	})
}

// sweep deletes one hidden file, or makes it visible if it may hold another program's save.
func (c Change) sweep(at site, hidden string) {
	if discard(hidden, c.Before, closeNow) == nil || discard(hidden, c.After, closeNow) == nil {
		return
	}
	// Until the two were swapped, the staged file held only what we wrote.
	untouched, _ := isInState(c.Path, c.Before)
	notSwapped := c.Before.Kind != File || untouched && !c.Before.Matches(c.After)
	if hidden == at.staged && notSwapped {
		_ = os.Remove(hidden)
		return
	}
	_ = at.keepBeside(hidden) // its name tells the user
}

// eachLeftover visits the site of each change that has hidden files, and of its rollback.
func eachLeftover(changes []Change, tag string, visit func(Change, site)) {
	visitSite := func(change Change, tag string) {
		_ = atSite(change.Path, tag, func(at site) error { // its folder may be gone
			visit(change, at)
			return nil
		})
	}
	for _, change := range changes {
		if change.From != "" || change.Before.Kind == Dir || change.After.Kind == Dir {
			continue
		}
		visitSite(change, tag)
		visitSite(change.Inverse(), tag+rollbackTag)
	}
}
