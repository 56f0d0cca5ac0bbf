package checkpoint

import (
	"cmp"
	"slices"

	"deskhand/server/internal/host/fs/fschange"
)

// Report is what changed while a command ran, whoever changed it.
type Report struct {
	Count int      `json:"count"`
	Items []Change `json:"items"` // the first few, files before folders
	// NotRestorable counts what changed or went without a copy, and NotKept names the first few.
	NotRestorable int      `json:"not_restorable,omitempty"`
	NotKept       []string `json:"not_kept,omitempty"`
	// Git says what happened to refs, the index and the stash.
	Git []string `json:"git,omitempty"`
	// Rebuildable names the folders of tools that changed or went. They are never kept.
	Rebuildable []string `json:"rebuildable,omitempty"`
	// Partial says that Unwatched has folders with too many files, whose changes may be missing.
	Partial   bool     `json:"partial,omitempty"`
	Unwatched []string `json:"unwatched,omitempty"`
	// ChosenOnly says that undo restores only the files that it is given.
	ChosenOnly bool `json:"chosen_only,omitempty"`
}

// Change is one line of a Report.
type Change struct {
	Path   string `json:"path"`
	Change string `json:"change"` // created, modified, deleted or moved
	From   string `json:"from,omitempty"`
}

const reportedItems = 25

// report returns nil if there is nothing to say.
func (c comparison) report(differences []*difference) *Report {
	report := &Report{Items: []Change{}}
	var lost, rebuildable []string
	var listed []*difference
	moved := map[string]bool{}
	for _, d := range differences {
		_, wasRebuildable := c.before.Rebuildable[d.rel]
		_, isRebuildable := c.after.Rebuildable[d.rel]
		moved[d.rel] = d.movedAway
		if d.movedAway || wasRebuildable || isRebuildable && d.from == nil {
			continue
		}
		if c.isLost(d) {
			lost = append(lost, c.path(d.rel))
		}
		listed = append(listed, d)
	}
	for rel, date := range c.before.Rebuildable {
		now, isRebuildable := c.after.Rebuildable[rel]
		_, isThere := c.after.Files[rel]
		if date != 0 && (isRebuildable && now != date || !isThere && !moved[rel]) {
			rebuildable = append(rebuildable, c.path(rel))
		}
	}
	slices.SortStableFunc(listed, func(a, b *difference) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, d := range firstFew(listed) {
		report.Items = append(report.Items, c.item(d))
	}
	crowded := slices.Concat(topFolders(c.before.Crowded), topFolders(c.after.Crowded))
	slices.Sort(crowded)
	for _, top := range slices.Compact(crowded) {
		report.Unwatched = append(report.Unwatched, c.path(top))
	}
	for _, repository := range c.git.repositories {
		report.Git = firstFew(append(report.Git, repository.Lines()...))
	}
	lost = append(lost, c.git.unknown...)
	slices.Sort(rebuildable)
	report.Count = len(listed)
	report.NotRestorable = len(lost)
	report.Partial = len(report.Unwatched) > 0
	report.NotKept = firstFew(lost)
	report.Rebuildable = firstFew(rebuildable)
	report.Unwatched = firstFew(report.Unwatched)
	if report.Count == 0 && len(rebuildable)+len(report.Git)+len(lost) == 0 && !report.Partial {
		return nil
	}
	return report
}

// with joins two reports, either of which may be nil.
func (r *Report) with(other *Report) *Report {
	if r == nil || other == nil {
		return cmp.Or(r, other)
	}
	r.Count += other.Count
	r.NotRestorable += other.NotRestorable
	r.Partial = r.Partial || other.Partial
	r.Items = firstFew(append(r.Items, other.Items...))
	r.NotKept = firstFew(append(r.NotKept, other.NotKept...))
	r.Git = firstFew(append(r.Git, other.Git...))
	r.Rebuildable = firstFew(append(r.Rebuildable, other.Rebuildable...))
	r.Unwatched = firstFew(append(r.Unwatched, other.Unwatched...))
	return r
}

// stays names what no rewind brings back, for the journal.
func (r *Report) stays() string {
	if r == nil || r.NotRestorable == 0 {
		return ""
	}
	return "a change without a copy, of " + fschange.Names(r.NotKept, 5)
}

func firstFew[T any](items []T) []T { return items[:min(len(items), reportedItems)] }

// rank lists files before folders, and what git ignores last.
func (d *difference) rank() (rank int) {
	if d.before.State.Kind == fschange.Dir || d.after.State.Kind == fschange.Dir {
		rank += 2
	}
	if d.after.Ignored {
		rank++
	}
	return rank
}

func (c comparison) item(d *difference) Change {
	item := Change{Path: c.path(d.rel), Change: "modified"}
	switch {
	case d.from != nil:
		item.Change = "moved"
		item.From = c.path(d.from.rel)
	case d.before.State.Kind == fschange.Absent:
		item.Change = "created"
	case d.after.State.Kind == fschange.Absent:
		item.Change = "deleted"
	}
	return item
}
