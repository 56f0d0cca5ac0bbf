package checkpoint

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/state/undo"
)

// A git folder is kept as a workspace of its own, so that it is walked only when git has
// written to it, and so that it may lie above the workspace or beside it.

// summarize finds the folders that have a .git, and the size of the objects that are kept.
func (w *workspace) summarize() {
	if w.summarized == w.latest {
		return
	}
	w.summarized, w.trees, w.objectBytes = w.latest, nil, 0
	for rel, f := range w.latest.Files {
		if !w.isGit && path.Base(rel) == ".git" {
			w.trees = append(w.trees, filepath.Join(w.root, filepath.FromSlash(path.Dir(rel))))
		}
		if f.IsObject && f.isKept() {
			w.objectBytes += f.State.Size
		}
	}
}

// withTreeAbove adds the work tree that a workspace lies in, if it begins above it.
func withTreeAbove(root string, trees []string) []string {
	if top, _ := walk.RepositoryOf(root); top != "" && top != root {
		return append(slices.Clip(trees), top)
	}
	return trees
}

// repositoriesOf gives a Mark without a snapshot for each outermost git folder of some work trees.
func (k *Keeper) repositoriesOf(trees []string) (marks []Mark) {
	type found struct{ tree, own, common string }
	var all []found
	for _, tree := range trees {
		_, own := walk.RepositoryOf(tree)
		own, ownErr := fspath.Resolve(own, fspath.Options{})
		common, commonErr := fspath.Resolve(walk.CommonGitDir(tree), fspath.Options{})
		// A .git file may name any folder.
		if ownErr == nil && commonErr == nil && fspath.Within(common, own) && isGitFolder(common) &&
			!fspath.Within(k.home, common) && !fspath.Within(common, tree) {
			all = append(all, found{tree, own, common})
		}
	}
	slices.SortFunc(all, func(a, b found) int {
		return cmp.Or(cmp.Compare(len(a.common), len(b.common)), strings.Compare(a.own, b.own))
	})
	for _, one := range all {
		i := slices.IndexFunc(marks, func(mark Mark) bool { return fspath.Within(mark.Root, one.common) })
		if i < 0 {
			i = len(marks)
			marks = append(marks, Mark{Root: one.common, Trees: map[string]string{}})
		}
		name, _ := filepath.Rel(marks[i].Root, one.own) // it lies within
		marks[i].Trees[filepath.ToSlash(name)] = one.tree
	}
	return marks
}

func isGitFolder(dir string) bool {
	head, _ := fschange.Stat(filepath.Join(dir, "HEAD"))
	objects, _ := fschange.Stat(filepath.Join(dir, "objects"))
	return head.Kind == fschange.File && objects.Kind == fschange.Dir
}

func asGitFolder(objectLimit int64) func(*workspace) {
	return func(w *workspace) { w.isGit, w.objectLimit = true, objectLimit }
}

// takeRepositories keeps the git folders of some work trees. Their objects share one limit.
func (k *Keeper) takeRepositories(ctx context.Context, trees []string) ([]Mark, error) {
	marks := k.repositoriesOf(trees)
	left := k.limits.bytes
	for i, mark := range marks {
		taken, err := k.take(ctx, mark.Root, asGitFolder(left))
		if err != nil {
			return nil, err
		}
		marks[i] = taken.Mark
		marks[i].Trees = mark.Trees
		left -= taken.objectBytes
	}
	return marks, nil
}

// TakeRepository is Take for a call that changes only the refs or the index of a work tree.
func (k *Keeper) TakeRepository(ctx context.Context, tree string) (mark Mark, err error) {
	mark.Taken = time.Now()
	mark.Repositories, err = k.takeRepositories(ctx, []string{tree})
	return mark, err
}

// isObject also knows the objects of submodules.
func isObject(rel string) bool {
	if at := strings.LastIndex(rel, "/objects/"); at >= 0 && gitdir.IsObject(rel[at+1:]) {
		return true
	}
	return gitdir.IsObject(rel)
}

// objectsFit reports whether all the objects can be kept. Half a repository is of no use.
func (s *survey) objectsFit(limits limits, objectLimit int64) bool {
	var total, largest int64
	for _, f := range s.files {
		if f.IsObject {
			total += f.State.Size
			largest = max(largest, f.State.Size)
		}
	}
	return total <= objectLimit && largest <= limits.fileSize
}

// keptFolder is a git folder as a snapshot has it. It implements gitdir.Files.
type keptFolder struct {
	ctx      context.Context //nolint:containedctx // it lives for one call
	images   *undo.Store
	snapshot *snapshot
	// name is the folder's own in the snapshot: ".", or that of a submodule's.
	name string
}

func (f keptFolder) State(name string) (fschange.State, error) {
	return f.snapshot.Files[path.Join(f.name, name)].State, nil
}

func (f keptFolder) Read(name string) ([]byte, error) {
	state := f.snapshot.Files[path.Join(f.name, name)].State
	if state.Kind != fschange.File {
		return nil, nil
	}
	return f.images.Read(f.ctx, state.SHA256)
}

func (f keptFolder) List(folder string) (names []string, _ error) {
	prefix := path.Join(f.name, folder) + "/"
	for rel, file := range f.snapshot.Files {
		if below, isBelow := strings.CutPrefix(rel, prefix); isBelow && file.State.Kind == fschange.File {
			names = append(names, path.Join(folder, below))
		}
	}
	return names, nil
}
