package reversal

import (
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/fs/fschange"
)

// ordering turns places into changes that can be made one after another.
type ordering struct {
	*reverser
	set    fschange.Set
	filled map[*place]bool
	// parked are the hidden paths of the entries that wait for their own to be free.
	parked map[*place]fschange.Change
	// room is what the store can still keep of what the reversal destroys.
	room int64
}

// order renames first, then removes from the bottom up, then fills from the top down.
func (r *reverser) order(all places) ([]fschange.Change, error) {
	o := ordering{
		reverser: r, filled: map[*place]bool{}, parked: map[*place]fschange.Change{},
		room: r.images.Room(r.ctx, fschange.MaxKeptBytes),
	}
	err := o.addAll(all)
	return o.set.Changes(), err
}

func (o *ordering) addAll(all places) error {
	active := slices.DeleteFunc(slices.Clone(all), func(p *place) bool { return !p.isActive() })
	for _, p := range active {
		if err := o.addAll(p.inner); err != nil {
			return err
		}
	}
	backward := slices.Clone(active)
	slices.Reverse(backward)
	for _, pass := range []struct {
		places places
		do     func(*place) error
	}{{active, o.rename}, {backward, o.remove}, {active, o.fill}} {
		for _, p := range pass.places {
			if err := pass.do(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// isBlocked reports whether something has yet to go from a path, or from one above it.
func isBlocked(p *place) bool { return p != nil && (p.isVacated() || isBlocked(p.parent)) }

func (o *ordering) rename(p *place) error {
	if p.to == nil {
		return nil
	}
	if p.to == p || !isBlocked(p.to) {
		return o.fill(p.to)
	}
	folder := p.parent
	for isBlocked(folder) {
		folder = folder.parent
	}
	hidden := filepath.Join(folder.diskPath, ".deskhand-moving-"+fschange.Hash([]byte(p.diskPath))[:12])
	if err := o.set.Move(o.ctx, p.diskPath, hidden, false); err != nil {
		return err
	}
	changes := o.set.Changes()
	o.parked[p] = changes[len(changes)-1]
	return nil
}

func (o *ordering) remove(p *place) error {
	if !p.isVacated() || p.to != nil {
		return nil
	}
	removal := fschange.Change{Path: p.diskPath, Before: p.disk, Recycles: p.leaving != nil && p.leaving.recycles}
	if !o.keeps(p) {
		removal = fschange.Change{Path: p.diskPath, Before: p.disk, Trash: true}
	}
	return o.add(removal, p.leaving)
}

// keeps reports whether the store has room for a file. What it has none for goes
// to the trash, since the user's undo asks nobody.
func (o *ordering) keeps(p *place) bool {
	if p.disk.Size > o.room {
		o.note("What %s holds now is too large to keep, so it goes to the system's trash.", p.diskPath)
		return false
	}
	o.room -= p.disk.Size
	return true
}

func (o *ordering) fill(p *place) error {
	if p == nil || o.filled[p] {
		return nil
	}
	o.filled[p] = true
	if err := o.fill(p.parent); err != nil {
		return err
	}
	wanted := p.wanted()
	if !p.isActive() || wanted.state.Kind == fschange.Absent {
		return nil
	}
	if parked, isParked := o.parked[p.from]; isParked {
		parked.From, parked.Path = parked.Path, p.path
		return o.set.Add(parked)
	}
	if p.from != nil {
		return o.set.Move(o.ctx, p.from.diskPath, p.path, false)
	}
	return o.create(p)
}

func (o *ordering) create(p *place) error {
	wanted, n := p.wanted(), p.arriving
	change := fschange.Change{Path: p.path, After: wanted.state}
	if p.isEdit() && o.keeps(p) {
		change.Before = p.disk
	} else if p.isEdit() {
		if err := o.set.Add(fschange.Change{Path: p.path, Before: p.disk, Trash: true}); err != nil {
			return err
		}
	}
	if wanted.state.Kind == fschange.File {
		// A file that has left its place by then is read from its before-image.
		onDisk := o.images.Content(o.ctx, n.disk.SHA256)
		if change.Before.Kind == fschange.File && n == p.leaving {
			onDisk = fschange.FileContent(p.path)
		}
		change.Content = o.contentOf(wanted, onDisk)
	}
	if p.wholeRepository != nil {
		change.Doubt = fschange.GitInternal // the journal has the folder as made
	}
	return o.add(change, n)
}

// add marks a change for a repository's sake as Git's own, and so the folders that it needs.
func (o *ordering) add(change fschange.Change, n *node) error {
	first := len(o.set.Changes())
	err := o.set.Add(change)
	if !n.isGitsOwn() {
		return err
	}
	added := o.set.Changes()[first:]
	for i := range added {
		added[i].Doubt = fschange.GitInternal
		if added[i].Removes() {
			added[i].Doubt, added[i].Recycles = n.gitRole, false
		}
	}
	return err
}
