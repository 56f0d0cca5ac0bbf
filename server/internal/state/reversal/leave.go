package reversal

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// choose marks the groups that are to be taken back. A folder above a chosen path comes and goes with it.
func (r *reverser) choose(all places, chosen Choice) {
	for _, p := range all {
		for _, repository := range r.repositories {
			if fspath.Within(repository.dir, p.path) {
				p.holdFor(repository.hold)
			} else if repository.isOthersCheckout && p.changes && fspath.Within(repository.root, p.path) {
				p.holdFor(otherCheckout)
			}
		}
		if chosen.Covers(p.path) {
			p.whole().isChosen = true
			p.whole().isNamed = true
		}
	}
	isAboveChosen := map[*place]bool{}
	for _, p := range slices.Backward(all) {
		isFolder := p.disk.Kind == fschange.Dir && p.wanted().state.Kind == fschange.Absent ||
			p.disk.Kind == fschange.Absent && p.wanted().state.Kind == fschange.Dir
		if isAboveChosen[p] && isFolder && p.to == nil && p.from == nil {
			p.whole().isChosen = true
		}
		if isAboveChosen[p] || p.changes && p.whole().isChosen {
			isAboveChosen[p.parent] = true
		}
		if g := p.whole(); len(r.chosen) > 0 && g.isChosen && g.hold <= unsure {
			g.hold = free
		}
	}
}

// holdExpired leaves the files whose earlier content is no longer kept.
func (r *reverser) holdExpired(all places) error {
	needing := map[string][]*place{}
	for _, p := range all {
		if wanted := p.wanted(); p.isActive() && p.from == nil && wanted.image != "" {
			needing[wanted.image] = append(needing[wanted.image], p)
		}
	}
	missing, err := r.images.Renew(r.ctx, slices.Collect(maps.Keys(needing)))
	for _, hash := range missing {
		for _, p := range needing[hash] {
			p.holdFor(expired)
		}
	}
	for _, p := range all {
		// A file that was too large to hash was too large to keep.
		if wanted := p.wanted().state; p.from == nil && wanted.Kind == fschange.File && wanted.SHA256 == "" {
			p.holdIfChanged(expired)
		}
	}
	return err
}

func (p *place) holdIfChanged(why hold) {
	if p.changes {
		p.holdFor(why)
	}
}

// holdBlocked leaves what has something in its way, until nothing that is taken back has.
func (r *reverser) holdBlocked(all places) {
	for again := true; again; {
		again = false
		for _, p := range slices.Backward(all) {
			if p.isActive() && (r.keepFolder(p) || holdIfBelowFile(p)) {
				again = true
			}
		}
	}
}

// keepFolder keeps a folder in which something stays, and reports whether it did.
func (r *reverser) keepFolder(p *place) bool {
	if p.disk.Kind != fschange.Dir || p.to != nil {
		return false
	}
	wanted := p.wanted().state.Kind
	holdsKnown := slices.ContainsFunc(p.children, func(child *place) bool {
		isWantedInIt := wanted == fschange.Absent && child.final() != fschange.Absent
		return isWantedInIt || child.disk.Kind != fschange.Absent && !child.isVacated()
	})
	holdsOthers := p.holdsUnknown()
	switch {
	case !holdsKnown && !holdsOthers:
		return false
	case p.from != nil || p.wholeRepository != nil || wanted != fschange.Absent && wanted != fschange.Dir:
		p.holdFor(conflicting)
		return true
	case holdsOthers && wanted == fschange.Absent && p.whole().isNamed:
		r.note("The folder %s stays, since other files lie in it.", p.diskPath)
	}
	p.changes = false
	return true
}

// holdsUnknown reports whether a folder has an entry that no step has touched.
func (p *place) holdsUnknown() bool {
	known := map[string]bool{}
	for _, child := range p.children {
		known[fspath.Key(filepath.Base(child.diskPath))] = true
	}
	entries, err := os.ReadDir(p.diskPath)
	return err != nil || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !known[fspath.Key(entry.Name())]
	})
}

// holdIfBelowFile leaves what would have to lie below a file or a link, and reports whether it did.
func holdIfBelowFile(p *place) bool {
	if p.wanted().state.Kind == fschange.Absent {
		return false
	}
	for above := p.parent; above != nil; above = above.parent {
		if kind := above.final(); kind != fschange.Dir && kind != fschange.Absent {
			p.holdFor(conflicting)
			return true
		}
	}
	return false
}
