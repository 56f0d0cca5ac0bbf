package checkpoint

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
)

// gitComparison is one outermost git folder before and after a command. Those
// of its submodules and linked work trees lie inside it.
type gitComparison struct {
	comparison
	ctx      context.Context //nolint:containedctx // it lives for one call
	keeper   *Keeper
	record   *gitRecord
	newTrees map[string]string
	lastSeen time.Time
}

func (s *snapshot) hasGitFolder(name string) bool {
	kindOf := func(file string) fschange.Kind { return s.Files[path.Join(name, file)].State.Kind }
	hasObjects := kindOf("objects") == fschange.Dir || kindOf("commondir") == fschange.File
	return kindOf("HEAD") == fschange.File && hasObjects
}

// ownerOf names the git folder that an entry belongs to: the outermost above it
// that came or went, and else the innermost.
func (g gitComparison) ownerOf(rel string) string {
	owner := "."
	isInBoth := func(name string) bool { return g.before.hasGitFolder(name) && g.after.hasGitFolder(name) }
	if !strings.HasPrefix(rel, "modules/") && !strings.HasPrefix(rel, "worktrees/") {
		return owner
	}
	var name string
	for part := range strings.SplitSeq(rel, "/") {
		name = path.Join(name, part)
		if isInBoth(owner) && (g.before.hasGitFolder(name) || g.after.hasGitFolder(name)) {
			owner = name
		}
	}
	return owner
}

func (g gitComparison) recordAll() error {
	differences := g.differences()
	if err := g.keeper.forgetMissing(g.ctx, differences); err != nil {
		return err
	}
	byOwner := map[string][]*difference{}
	for _, d := range differences {
		owner := g.ownerOf(d.rel)
		byOwner[owner] = append(byOwner[owner], d)
	}
	// A linked work tree's HEAD and index are part of the repository that it is linked to.
	changedIn := map[string][]string{}
	var restored []*difference
	for _, owner := range slices.Sorted(maps.Keys(byOwner)) {
		own := byOwner[owner]
		switch was, is := g.before.hasGitFolder(owner), g.after.hasGitFolder(owner); {
		case was && is:
			repository, names, files := g.sort(owner, own)
			changedIn[repository] = append(changedIn[repository], names...)
			restored = append(restored, files...)
		case was && !slices.ContainsFunc(own, g.isLost) && len(g.before.Crowded) == 0:
			g.record.restorable[g.path(owner)] = true
			restored = append(restored, own...)
		case is && g.newTrees[g.path(owner)] != "":
			if err := g.record.addMade(g.path(owner), g.newTrees[g.path(owner)]); err != nil {
				return err
			}
		}
	}
	sortDifferences(restored)
	g.record.changes = append(g.record.changes, g.restorable(restored)...)
	for _, name := range slices.Sorted(maps.Keys(changedIn)) {
		if err := g.recordRepository(name, changedIn[name]); err != nil {
			return err
		}
	}
	return nil
}

// sort divides the differences of a git folder that stays. It gives the folder of
// its repository, the names from there of the files that hold refs and indexes,
// and the differences that are taken back as files.
func (g gitComparison) sort(owner string, own []*difference) (repository string, names []string, files []*difference) {
	repository = owner
	if path.Base(path.Dir(owner)) == "worktrees" && g.before.Files[path.Join(owner, "commondir")].State.Kind != "" {
		repository = path.Dir(path.Dir(owner))
	}
	// Refs that move into tables, or out of them, keep their meaning. Only the files tell the way back.
	tables := path.Join(repository, gitdir.TableList)
	isMigrated := g.before.Files[tables].State.Kind != g.after.Files[tables].State.Kind
	for _, d := range own {
		name := relativeTo(owner, d.rel)
		// What is private to a work tree outside the workspace is someone else's work.
		if g.mark.Trees[owner] == "" && !gitdir.IsShared(name) {
			continue
		}
		switch role := gitdir.RoleOf(name); {
		case role == gitdir.Setting, isMigrated && role != gitdir.Index && !gitdir.IsObject(name):
			files = append(files, d)
		case role == gitdir.Data && d.before.State.Kind == fschange.File && d.after.State.Kind == fschange.Absent:
			d.doubt = fschange.GitData
			files = append(files, d)
		case role != gitdir.Noise:
			names = append(names, relativeTo(repository, d.rel))
		}
	}
	return repository, names, files
}

func relativeTo(folder, rel string) string { return strings.TrimPrefix(rel, folder+"/") }

func (g gitComparison) recordRepository(name string, changed []string) error {
	before := keptFolder{g.ctx, g.keeper.images, g.before, name}
	after := keptFolder{g.ctx, g.keeper.images, g.after, name}
	change, err := gitdir.Compare(before, after, changed)
	if fault.CodeOf(err) == fault.NotFound {
		g.record.unknown = append(g.record.unknown, g.path(name))
		return nil
	} else if err != nil {
		return err
	}
	if len(change.Refs) > 0 {
		foreign, err := g.branchesOfOtherTrees(after)
		if err != nil {
			return err
		}
		change = change.Without(foreign)
	}
	own := g.ownFolderOf(name)
	change.Dir, change.Root = g.path(name), g.mark.Trees[own]
	switch name {
	case own:
		change.Checkout, err = gitdir.CheckoutOf(after, ".")
	case path.Dir(path.Dir(own)):
		change.Checkout, err = gitdir.CheckoutOf(after, relativeTo(name, own))
	}
	if err != nil {
		return err
	}
	change.Late = !g.lastSeen.IsZero() && slices.ContainsFunc(changed, func(file string) bool {
		return lastTouched(g.path(path.Join(name, file))).After(g.lastSeen)
	})
	g.record.repositories = append(g.record.repositories, change)
	return nil
}

// branchesOfOtherTrees are those that are checked out outside the workspace, where another agent may be at work.
func (g gitComparison) branchesOfOtherTrees(files keptFolder) (map[string]bool, error) {
	branches, err := gitdir.CheckedOut(files)
	foreign := map[string]bool{}
	for folder, branch := range branches {
		name := path.Join(files.name, folder)
		if g.mark.Trees[name] == "" && g.before.hasGitFolder(name) {
			foreign[branch] = true
		}
	}
	return foreign, err
}

// ownFolderOf names the git folder of a repository's work tree in the workspace, or of the nearest one round it.
func (g gitComparison) ownFolderOf(name string) string {
	if g.mark.Trees[name] != "" {
		return name
	}
	names := slices.Sorted(maps.Keys(g.mark.Trees))
	linked := slices.IndexFunc(names, func(other string) bool { return path.Dir(path.Dir(other)) == name })
	return names[max(linked, 0)]
}
