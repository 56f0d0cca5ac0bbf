package reversal

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
)

// repository is one that the steps changed.
type repository struct {
	dir, root string
	// path is the one by which people choose it.
	path string
	// operations are those that changed it, oldest first.
	operations []string
	isChosen   bool
	// isUnsure says that some of it was seen during a job or after a crash, and that it was not chosen by name.
	isUnsure bool

	// pending are the changes that the tree has passed and not taken back yet, newest first.
	pending []gitdir.Change
	// done is what the reversal does to it.
	done []gitdir.Change
	// regainsData says that objects come back, which git cannot see yet.
	regainsData bool
}

func (repo *repository) isTakenBack() bool { return repo.isChosen && !repo.isUnsure }

func (r *reverser) findRepositories(oldestFirst []journal.Step) {
	var dirs []string
	for _, step := range oldestFirst {
		for _, change := range step.Git {
			repo := r.repositoryAt(change.Dir)
			if repo == nil {
				repo = &repository{dir: change.Dir, root: change.Root, path: PathOfRepository(change)}
				repo.isChosen = r.chosen.CoversRepository(change)
				r.repositories = append(r.repositories, repo)
			}
			repo.operations = append(repo.operations, step.OperationID)
			isUnsure := step.Source == journal.WhileJobRan || change.Late
			repo.isUnsure = repo.isUnsure || isUnsure && len(r.chosen) == 0
			if repo.isChosen && len(r.chosen) > 0 {
				dirs = append(dirs, change.Dir)
			}
		}
	}
	maps.Copy(r.chosen, NewChoice(dirs)) // that of a submodule or a linked work tree lies elsewhere
	// A submodule's folder lies in its parent's, and the innermost must win.
	slices.SortFunc(r.repositories, func(a, b *repository) int { return strings.Compare(a.dir, b.dir) })
}

func (r *reverser) repositoryAt(dir string) *repository {
	if i := slices.IndexFunc(r.repositories, func(repo *repository) bool { return repo.dir == dir }); i >= 0 {
		return r.repositories[i]
	}
	return nil
}

// stepBackInGit collects a step's changes of repositories, so that each ref is written once.
// They are taken back at once where the step also made, moved or removed the repository.
func (r *reverser) stepBackInGit(step journal.Step) error {
	for _, change := range slices.Backward(step.Git) {
		repo := r.repositoryAt(change.Dir)
		switch {
		case !repo.isTakenBack():
			r.partial[step.OperationID] = true
		case change.Made == "":
			repo.pending = append(repo.pending, change)
		default:
			if err := r.removeRepository(repo, change.Made, step.OperationID); err != nil {
				return err
			}
		}
	}
	var folders []string
	for _, change := range step.Changes {
		if (change.Before.Kind == fschange.Dir || change.After.Kind == fschange.Dir) && !change.IsGitsOwn() {
			folders = append(folders, fschange.Paths([]fschange.Change{change})...)
		}
	}
	if len(folders) == 0 {
		return nil
	}
	changed := NewChoice(folders)
	return r.takeBackGit(func(repo *repository) bool { return changed.names(repo.dir) })
}

func (r *reverser) takeBackGit(isDue func(*repository) bool) error {
	for _, repo := range r.repositories {
		if len(repo.pending) == 0 || !isDue(repo) {
			continue
		}
		pending := repo.pending
		repo.pending = nil
		folder, err := r.tree.at(repo.dir)
		if err != nil {
			return err
		}
		if folder.state().Kind != fschange.Dir {
			r.note("The repository in %s is gone, so nothing in it is taken back.", repo.root)
			continue
		}
		outcome, err := gitdir.TakeBack(&draft{reverser: r, repo: repo}, pending)
		if err != nil {
			return err
		}
		r.noteOutcome(repo, outcome)
	}
	return nil
}

func (r *reverser) noteOutcome(repo *repository, outcome gitdir.Outcome) {
	for _, left := range outcome.Left {
		r.note("In %s, %s.", repo.root, left)
	}
	for _, branch := range outcome.Pushed {
		r.note("What was pushed to %s stays there.", branch)
	}
	if len(outcome.Left) > 0 {
		for _, id := range repo.operations {
			r.partial[id] = true
		}
	}
	if !outcome.Done.IsEmpty() {
		outcome.Done.Dir, outcome.Done.Root = repo.dir, repo.root
		repo.done = append(repo.done, outcome.Done)
	}
}

// removeRepository removes a git folder that a step made, unless someone has worked in it since.
func (r *reverser) removeRepository(repo *repository, digest, operationID string) error {
	isPart := func(other *repository) bool {
		return fspath.Within(repo.dir, other.dir) || fspath.Within(other.dir, repo.dir)
	}
	if err := r.takeBackGit(isPart); err != nil {
		return err
	}
	folder, err := r.tree.at(repo.dir)
	if err != nil || folder.state().Kind != fschange.Dir {
		return err
	}
	now, err := gitdir.Digest(&draft{reverser: r, repo: repo})
	if err != nil {
		return err
	}
	if now != digest {
		r.note("The repository %s stays, since someone else has worked in it.", repo.dir)
		r.partial[operationID] = true
		return nil
	}
	return r.removeAll(folder, func(n *node) {
		n.recycles, n.gitRole, n.operations = true, "", append(n.operations, operationID)
	})
}

// removeAll removes a node and all below it, whatever they hold.
func (r *reverser) removeAll(n *node, mark func(*node)) error {
	children, err := n.list()
	for _, child := range children {
		if err == nil {
			err = r.removeAll(child, mark)
		}
	}
	if err != nil {
		return err
	}
	err = n.observe()
	n.span, n.actual, n.hold, n.wasRemade = nil, version{}, free, true
	mark(n)
	return err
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
	if err := cmp.Or(n.observe(), r.settle(n)); err != nil {
		return err
	}
	n.actual = version{state: change.Before, image: change.Before.SHA256}
	n.gitRole, n.repository = fschange.GitData, repo
	name, _ := filepath.Rel(repo.dir, change.Path) // it lies within
	repo.regainsData = repo.regainsData || gitdir.IsObject(filepath.ToSlash(name))
	return nil
}

// isInPlace reports whether a git folder is on the disk, and stays where it is.
// If not, the reversal changes it as it does any folder.
func (r *reverser) isInPlace(repo *repository) bool {
	n, err := r.tree.at(repo.dir)
	return err == nil && n.origin == repo.dir && n.disk.Kind == fschange.Dir && !n.wasRemade &&
		n.state().Kind == fschange.Dir
}

func (r *reverser) isGitsOwn(n *node) bool {
	return n != nil && n.gitRole != "" && r.isInPlace(n.repository)
}

// addRepositories completes a reversal with what it does to each repository.
func (r *reverser) addRepositories(reversal *Reversal) {
	for _, repo := range r.repositories {
		row := slices.IndexFunc(reversal.Files, func(file control.ChangedFile) bool {
			return file.Repository && file.Path == repo.path
		})
		switch {
		case repo.isUnsure && row < 0:
			reversal.Files = append(reversal.Files, repositoryRow(repo.path, repo.operations[0], true))
		case row >= 0 && repo.isTakenBack() && r.isInPlace(repo):
			if len(repo.done) == 0 { // it still tells whose files the changes are
				repo.done = []gitdir.Change{{Dir: repo.dir, Root: repo.root}}
			}
			reversal.Git = append(reversal.Git, repo.done...)
			reversal.Repositories = append(reversal.Repositories, repo.root)
			for _, change := range gitdir.Net(repo.done) {
				reversal.Files[row].Details = change.Lines()
			}
		}
	}
}
