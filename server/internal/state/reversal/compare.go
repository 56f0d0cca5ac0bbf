package reversal

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// comparison finds the places of a tree.
type comparison struct {
	*reverser
	byKey map[string]*place
	roots []*place
}

func (r *reverser) compareWithDisk() (places, error) {
	c := comparison{reverser: r, byKey: map[string]*place{}}
	tops := slices.Collect(maps.Values(r.tree.roots))
	for _, n := range slices.Concat(tops, r.tree.displaced) {
		if err := r.settleAll(n); err != nil {
			return nil, err
		}
	}
	for _, n := range tops {
		if err := c.visit(n, n.name, free); err != nil {
			return nil, err
		}
	}
	for _, n := range r.tree.displaced {
		c.visitDisplaced(n)
	}
	return c.decide(inOrder(c.roots), r.chosen)
}

// decide finds which of the places change, and which of those are left.
func (c *comparison) decide(all places, chosen Choice) (places, error) {
	for _, p := range all {
		if err := c.complete(p); err != nil {
			return nil, err
		}
		p.joinGitFolder()
	}
	c.choose(all, chosen)
	if err := c.holdExpired(all); err != nil {
		return nil, err
	}
	c.holdBlocked(all)
	return all, nil
}

// placesWithin compares what a folder holds with the disk, as if the folder stayed where it is.
func (r *reverser) placesWithin(n *node) (places, error) {
	c := comparison{reverser: r, byKey: map[string]*place{}}
	if err := c.visit(n, n.origin, free); err != nil {
		return nil, err
	}
	top := c.placeAt(n.origin)
	top.parent = nil
	return c.decide(inOrder([]*place{top}), nil)
}

func (r *reverser) settleAll(n *node) error {
	err := r.settle(n)
	for _, child := range n.children {
		if err == nil {
			err = r.settleAll(child)
		}
	}
	return err
}

func (c *comparison) placeAt(path string) *place {
	key := fspath.Key(path)
	if known := c.byKey[key]; known != nil {
		return known
	}
	p := &place{path: path, diskPath: path, group: new(group)}
	c.byKey[key] = p
	if parent := filepath.Dir(path); parent != path {
		p.parent = c.placeAt(parent)
		p.parent.children = append(p.parent.children, p)
	} else {
		c.roots = append(c.roots, p)
	}
	return p
}

// originOf gives the place where a node lies on disk, or nil.
func (c *comparison) originOf(n *node, why hold) *place {
	if n.origin == "" {
		return nil
	}
	p := c.placeAt(n.origin)
	p.diskPath, p.disk, p.leaving = n.origin, n.disk, n
	p.holdFor(why)
	return p
}

// visit notes where a node comes from and goes. inherited is the hold of a moved folder above it.
func (c *comparison) visit(n *node, path string, inherited hold) error {
	if err := c.keepIfSame(n, path); err != nil {
		return err
	}
	why := max(n.hold, inherited)
	origin := c.originOf(n, why)
	target := c.placeAt(path)
	target.path, target.arriving = path, n
	target.holdFor(why)

	isMoved := origin != nil && n.origin != path
	isFolder := n.disk.Kind == fschange.Dir
	carriesFolder := isMoved && isFolder && n.actual.state.Kind == fschange.Dir && !n.wasRemade
	// The files of a git folder that is made anew are journalled as new, wherever the same bytes lie.
	isInNewRepository := n.wasRemade && gitdir.IsInside(path)
	isRename := isMoved && n.disk.Kind != fschange.Absent && c.isAsOnDisk(n) && !isInNewRepository
	if !isRename && carriesFolder && n.isGitFolder(path) {
		var err error
		if origin.inner, err = c.placesWithin(n); err != nil {
			return err
		}
		isRename = true
	}
	if isRename {
		origin.to, target.from = target, origin
	}
	isNothing := n.disk.Kind == fschange.Absent && n.actual.state.Kind == fschange.Absent
	if isRename || isMoved && !isFolder && !isNothing {
		origin.join(target)
	}
	if isRename {
		return nil
	}
	if carriesFolder { // something in it changes, so it goes entry by entry
		inherited = why
		if _, err := n.list(); err != nil {
			return err
		}
	}
	for _, child := range n.knownChildren() {
		if carriesFolder {
			child.operations = append(child.operations, n.operations...)
		}
		if err := c.visit(child, filepath.Join(path, child.name), inherited); err != nil {
			return err
		}
	}
	return nil
}

// isAsOnDisk reports whether a node, and all that is known below it, is unchanged.
func (r *reverser) isAsOnDisk(n *node) bool {
	if r.differ(n.disk, n.actual.state) || n.wasRemade && n.disk.Kind == fschange.Dir {
		return false
	}
	for _, child := range n.children {
		if child.origin != filepath.Join(n.origin, child.name) || !r.isAsOnDisk(child) {
			return false
		}
	}
	return true
}

func (c *comparison) visitDisplaced(n *node) {
	why := n.hold
	if n.actual.state.Kind != fschange.Absent { // someone else has put it there
		why = conflicting
	}
	c.originOf(n, why)
	for _, child := range n.children {
		c.visitDisplaced(child)
	}
}

func inOrder(siblings []*place) (all places) {
	slices.SortFunc(siblings, func(a, b *place) int { return strings.Compare(a.path, b.path) })
	for _, p := range siblings {
		all = append(append(all, p), inOrder(p.children)...)
	}
	return all
}

// complete finds out whether a place changes. Its folder is complete.
func (c *comparison) complete(p *place) (err error) {
	isBelowRename := p.parent != nil && p.parent.to != nil
	if isBelowRename { // its name is free only once that folder has gone
		p.parent.join(p)
	}
	if p.leaving == nil && p.parent != nil && p.parent.disk.Kind == fschange.Dir && !isBelowRename {
		p.disk, err = fschange.Stat(p.path)
	}
	wanted := p.wanted().state
	if p.leaving == nil && wanted.Kind == fschange.Absent {
		return err // nothing of the steps' lies here, or is to
	}
	isRespelled := p.disk.Kind != fschange.Absent && p.path != p.diskPath
	isOtherFolder := p.disk.Kind == fschange.Dir && wanted.Kind == fschange.Dir && p.disk.Mode != wanted.Mode
	p.changes = p.to != nil || p.from != nil || isRespelled || isOtherFolder || c.differ(p.disk, wanted)
	if p.leaving == nil && p.disk.Kind != fschange.Absent && (p.disk.Kind != fschange.Dir || p.from != nil) {
		p.holdFor(conflicting)
	}
	return err
}
