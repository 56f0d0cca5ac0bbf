package reversal

import (
	"deskhand/server/internal/host/fs/fschange"
)

// place is one path: what the disk has there, and what the tree wants there.
type place struct {
	// path and diskPath differ at most in case.
	path, diskPath string
	parent         *place
	children       []*place

	disk fschange.State
	// leaving is the node that lies here on disk, and arriving the one that the tree has here.
	leaving, arriving *node
	// to and from are the two ends of a rename.
	to, from *place
	// changes says that disk and tree differ here.
	changes bool
	// group is what is taken back or left together, as the two ends of a move are.
	group *group
	// wholeRepository is the place of the git folder that it is part of, if that comes or goes.
	wholeRepository *place
	// inner are the places in a git folder that is renamed from here. They change before it goes.
	inner places
}

type group struct {
	joined   *group // the group that it has become part of
	hold     hold
	isChosen bool
	// isNamed says that it was chosen by name, and not only as a folder above something that was.
	isNamed bool
}

func (p *place) whole() *group {
	for p.group.joined != nil {
		p.group = p.group.joined
	}
	return p.group
}

func (p *place) join(other *place) {
	if a, b := p.whole(), other.whole(); a != b {
		b.joined, a.hold = a, max(a.hold, b.hold)
	}
}

func (p *place) holdFor(why hold) { p.whole().hold = max(p.whole().hold, why) }

func (p *place) wanted() version {
	if p.arriving == nil {
		return version{}
	}
	return p.arriving.actual
}

// isActive reports whether the reversal changes the path.
func (p *place) isActive() bool { return p.changes && p.whole().isChosen && p.whole().hold == free }

// final is the kind of what will be at the path.
func (p *place) final() fschange.Kind {
	if p.isActive() {
		return p.wanted().state.Kind
	}
	return p.disk.Kind
}

// isEdit reports whether a file is replaced in its place.
func (p *place) isEdit() bool {
	return p.disk.Kind == fschange.File && p.wanted().state.Kind == fschange.File &&
		p.to == nil && p.from == nil && p.path == p.diskPath && p.wholeRepository == nil
}

// isVacated reports whether the entry that the disk has at the path goes from there.
func (p *place) isVacated() bool {
	return p.isActive() && p.disk.Kind != fschange.Absent && !p.isEdit()
}

// places lists each folder before what is in it.
type places []*place

func (all places) withInner() (flat places) {
	for _, p := range all {
		flat = append(flat, p)
		if p.isActive() {
			flat = append(flat, p.inner...)
		}
	}
	return flat
}
