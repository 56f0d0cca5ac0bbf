package reversal

import (
	"path"
	"path/filepath"
	"slices"

	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// A git folder that a reversal makes, moves or removes does so whole: half a repository is a broken one.

// isGitFolder also knows those of submodules and linked work trees, by what the tree has seen in them.
func (n *node) isGitFolder(path string) bool {
	if n == nil || n.name == ".git" {
		return n != nil
	}
	has := func(name string) bool {
		child := n.children[fspath.Key(name)]
		return child != nil && (child.disk.Kind != fschange.Absent || child.state().Kind != fschange.Absent)
	}
	return has("HEAD") && (has("objects") || has("commondir")) && gitdir.IsInside(path)
}

// withoutOccupiedRepositories leaves out the removal of a git folder in whose place there is another now.
func (r *reverser) withoutOccupiedRepositories(
	changes []fschange.Change,
	operationID string,
) ([]fschange.Change, error) {
	var occupied []string
	isRemoved := map[string]bool{}
	for _, change := range changes {
		if !change.IsGitsOwn() {
			isRemoved[change.Path] = change.Removes()
		}
	}
	for _, change := range changes {
		dir := change.Path
		if !isRemoved[dir] || !isRemoved[filepath.Join(dir, "HEAD")] || gitdir.FolderAbove(dir) == "" {
			continue
		}
		head, err := r.tree.at(filepath.Join(dir, "HEAD"))
		if err != nil {
			return nil, err
		}
		if head.state().Kind != fschange.Absent {
			occupied = append(occupied, dir)
		}
	}
	skipped := NewChoice(occupied)
	for _, dir := range occupied {
		if !skipped.names(filepath.Dir(dir)) {
			r.note("%s is not restored, since there is a repository in its place. Move that one away first.", dir)
			r.leaveMovedOn(gitdir.FolderAbove(dir), operationID)
		}
	}
	return slices.DeleteFunc(changes, func(change fschange.Change) bool { return skipped.names(change.Path) }), nil
}

// keepIfSame leaves a git folder alone that the steps removed and brought back, if all that counts is as on disk.
func (r *reverser) keepIfSame(n *node, path string) error {
	isRemade := n.wasRemade && n.origin == path && n.disk.Kind == fschange.Dir && n.actual.state.Kind == fschange.Dir
	if !isRemade || !n.isGitFolder(path) {
		return nil
	}
	if outer := gitdir.FolderAbove(path); outer != path {
		if folder, err := r.tree.at(outer); err != nil || folder.wasRemade { // that one differs, and goes whole
			return err
		}
	}
	isSame, err := gitdir.Same(gitdir.OnDisk(path), &draft{reverser: r, dir: path})
	if isSame {
		n.children, n.actual, n.wasRemade, n.hold = nil, version{state: n.disk}, false, free
	}
	return err
}

// joinGitFolder makes one group of a git folder that comes, goes or gives way to another.
func (p *place) joinGitFolder() {
	if p.parent != nil && p.parent.wholeRepository != nil {
		p.wholeRepository = p.parent.wholeRepository
		p.wholeRepository.join(p)
	} else if p.isWholeGitFolder() {
		p.wholeRepository = p
	}
	if p.parent != nil && filepath.Base(p.parent.path) == path.Dir(gitdir.TableList) && gitdir.IsInside(p.path) {
		p.parent.join(p)
	}
	if p.wholeRepository != nil {
		p.changes = p.leaving != nil && p.disk.Kind != fschange.Absent || p.wanted().state.Kind != fschange.Absent
	}
}

func (p *place) isWholeGitFolder() bool {
	goes := p.disk.Kind == fschange.Dir && p.to == nil && p.leaving.isGitFolder(p.diskPath)
	comes := p.wanted().state.Kind == fschange.Dir && p.from == nil && p.arriving.isGitFolder(p.path)
	stays := goes && comes && p.leaving == p.arriving && !p.arriving.wasRemade
	return (goes || comes) && !stays
}

// madeRepositories describes each git folder that the reversal brings back, as a command's new one would be.
func (r *reverser) madeRepositories(all places) (made []gitdir.Change, _ error) {
	for _, p := range all {
		if p.wholeRepository != p || !p.isActive() || p.wanted().state.Kind != fschange.Dir || p.from != nil {
			continue
		}
		digest, err := gitdir.Digest(&draft{reverser: r, dir: p.path})
		if err != nil {
			return nil, err
		}
		made = append(made, gitdir.Change{Dir: p.path, Root: filepath.Dir(gitdir.FolderAbove(p.path)), Made: digest})
	}
	return made, nil
}
