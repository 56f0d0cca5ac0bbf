package reversal

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// keptFolder is a git folder that the reversal writes to for its repository's sake.
// It is one whichever paths it has had.
type keptFolder struct {
	*node
	// dir and root are where it and its work tree lie on disk.
	dir, root string
	// operationID is the oldest that changed it.
	operationID string
	done        []gitdir.Change
	// regainsData says that objects come back, which git cannot see yet.
	regainsData bool
}

// staysWhole reports whether it is on the disk, and is neither removed nor replaced.
func (k *keptFolder) staysWhole() bool {
	return k != nil && k.disk.Kind == fschange.Dir && k.state().Kind == fschange.Dir && !k.wasRemade
}

// folderOf gives the git folder that the tree has at a repository's path, at the point that it has reached.
func (r *reverser) folderOf(repo *repository) (*keptFolder, error) {
	n, err := r.tree.at(repo.dir)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(r.kept, func(kept *keptFolder) bool { return kept.node == n })
	if i < 0 {
		root := repo.root
		if n.origin != repo.dir {
			root = filepath.Dir(cmp.Or(gitdir.FolderAbove(n.origin), n.origin))
		}
		i = len(r.kept)
		r.kept = append(r.kept, &keptFolder{node: n, dir: n.origin, root: root})
	}
	r.kept[i].operationID = repo.operations[0]
	return r.kept[i], nil
}

// restoreGitData brings back an object or a reflog if it is missing.
func (r *reverser) restoreGitData(change fschange.Change) error {
	var repo *repository
	for _, candidate := range r.repositories {
		if fspath.Within(candidate.dir, change.Path) {
			repo = candidate
		}
	}
	n, err := r.tree.at(change.Path)
	if err != nil || repo == nil || !repo.isTakenBack() || n.state().Kind != fschange.Absent {
		return err
	}
	if missing, err := r.images.Renew(r.ctx, []string{change.Before.SHA256}); err != nil || len(missing) > 0 {
		return err // what needs it is left, when git is asked
	}
	folder, err := r.folderOf(repo)
	if err := cmp.Or(err, n.observe(), r.settle(n)); err != nil {
		return err
	}
	n.actual = version{state: change.Before, image: change.Before.SHA256}
	n.gitRole, n.gitFolder = fschange.GitData, folder
	name, _ := filepath.Rel(repo.dir, change.Path) // it lies within
	folder.regainsData = folder.regainsData || gitdir.IsObject(filepath.ToSlash(name))
	return nil
}

// addRepositories completes a reversal with what it does to each repository.
func (r *reverser) addRepositories(reversal *Reversal, all places) error {
	for _, repo := range r.repositories {
		isListed := func(file control.ChangedFile) bool { return file.Repository && file.Path == repo.path }
		if repo.hold != free && !slices.ContainsFunc(reversal.Files, isListed) {
			reversal.Files = append(reversal.Files, leave(repositoryRow(repo.path, repo.operations[0]), repo.hold))
		}
	}
	for _, kept := range r.kept {
		isInIt := func(change fschange.Change) bool { return fspath.Within(kept.dir, change.Path) }
		if !kept.staysWhole() || !slices.ContainsFunc(reversal.Changes, isInIt) {
			continue
		}
		// Even one with no more than its paths tells whose files the changes are.
		done := gitdir.Change{Dir: kept.dir, Root: kept.root}
		if net := gitdir.Net(kept.done); len(net) > 0 {
			done = net[0]
		}
		if last := len(kept.done) - 1; last >= 0 {
			done.Checkout = kept.done[last].Checkout
		}
		reversal.Git = append(reversal.Git, done)
		for i, file := range reversal.Files {
			if file.Repository && file.Path == PathOfRepository(done) {
				reversal.Files[i].Details = append(reversal.Files[i].Details, done.Lines()...)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(r.movedOn)) {
		row := repositoryRow(path, r.movedOn[path])
		row.Undo, row.Left = control.UndoLeaves, control.LeftMovedOn
		row.UndoLine = "leave what has moved on in Git in " + filepath.Dir(path)
		reversal.Files = append(reversal.Files, row)
	}
	made, err := r.madeRepositories(all)
	reversal.Git = append(reversal.Git, made...)
	return err
}
