package reversal

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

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
	// hold is why it is left, if some of it may be another's work and it was not chosen by name.
	hold hold
	// checkout is where the last of the steps left its work tree.
	checkout gitdir.Checkout
	// isOthersCheckout says that the files in its work tree are no longer the steps' to take back.
	isOthersCheckout bool

	// pending are the changes that the tree has passed and not taken back yet, newest first.
	pending []gitdir.Change
}

func (repo *repository) isTakenBack() bool { return repo.isChosen && repo.hold == free }

func (r *reverser) findRepositories(oldestFirst []journal.Step) error {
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
			repo.checkout = change.Checkout
			switch {
			case len(r.chosen) > 0:
			case step.Source == journal.WhileJobRan || change.Late:
				repo.hold = unsure
			case change.IsAnothers:
				repo.hold = max(repo.hold, anothers)
			}
			if repo.isChosen && len(r.chosen) > 0 {
				dirs = append(dirs, change.Dir)
			}
		}
	}
	maps.Copy(r.chosen, NewChoice(dirs)) // that of a submodule or a linked work tree lies elsewhere
	// A submodule's folder lies in its parent's, and the innermost must win.
	slices.SortFunc(r.repositories, func(a, b *repository) int { return strings.Compare(a.dir, b.dir) })
	for _, repo := range r.repositories {
		isSwitched, err := repo.checkout.IsSwitched(gitdir.OnDisk(repo.dir))
		if err != nil {
			return err
		}
		repo.isOthersCheckout = isSwitched && !isMovedOrRemoved(repo.dir, oldestFirst)
	}
	return nil
}

// isMovedOrRemoved reports whether the steps did so to a folder. Then what lies there now is another.
func isMovedOrRemoved(dir string, steps []journal.Step) bool {
	return slices.ContainsFunc(steps, func(step journal.Step) bool {
		return slices.ContainsFunc(step.Changes, func(change fschange.Change) bool {
			movesIt := change.From != "" && (fspath.Within(change.From, dir) || fspath.Within(change.Path, dir))
			return change.Path == dir || movesIt
		})
	})
}

// leaveMovedOn notes that some of a repository stays for what others have done since.
func (r *reverser) leaveMovedOn(path string, operations ...string) {
	r.movedOn[path] = operations[0]
	for _, id := range operations {
		r.partial[id] = true
	}
}

// withoutGoneRepositories leaves out what a step did in a git folder that someone has removed since.
func (r *reverser) withoutGoneRepositories(step journal.Step) (journal.Step, error) {
	afterMoves, _ := splitAtMoves(step)
	for _, change := range afterMoves {
		head, err := r.tree.at(filepath.Join(change.Dir, "HEAD"))
		if err != nil {
			return step, err
		}
		if change.Made != "" || head.state().Kind != fschange.Absent {
			continue
		}
		if path := PathOfRepository(change); r.movedOn[path] == "" {
			r.note("The repository in %s is gone, so nothing in it is taken back. Bring it back first.", change.Root)
		}
		r.leaveMovedOn(PathOfRepository(change), step.OperationID)
		step.Git = slices.DeleteFunc(slices.Clone(step.Git), func(other gitdir.Change) bool {
			return other.Dir == change.Dir
		})
		step.Changes = slices.DeleteFunc(slices.Clone(step.Changes), func(file fschange.Change) bool {
			return fspath.Within(change.Dir, file.Path)
		})
	}
	return step, nil
}

func (r *reverser) repositoryAt(dir string) *repository {
	if i := slices.IndexFunc(r.repositories, func(repo *repository) bool { return repo.dir == dir }); i >= 0 {
		return r.repositories[i]
	}
	return nil
}

// splitAtMoves divides a step's changes of repositories. A rewind changes one before it moves it.
func splitAtMoves(step journal.Step) (after, before []gitdir.Change) {
	for _, change := range step.Git {
		movesAway := func(file fschange.Change) bool { return fspath.Within(file.From, change.Dir) }
		if step.Source == journal.Planned && change.Made == "" && slices.ContainsFunc(step.Changes, movesAway) {
			before = append(before, change)
		} else {
			after = append(after, change)
		}
	}
	return after, before
}

// stepBackInGit collects changes of repositories, so that each ref is written once.
func (r *reverser) stepBackInGit(operationID string, changes []gitdir.Change) error {
	for _, change := range slices.Backward(changes) {
		repo := r.repositoryAt(change.Dir)
		switch {
		case !repo.isTakenBack():
			r.partial[operationID] = true
		case change.Made == "":
			repo.pending = append(repo.pending, change)
		default:
			if err := r.removeRepository(repo, change.Made, operationID); err != nil {
				return err
			}
		}
	}
	return nil
}

// takeBackGitIn takes back what is collected for the repositories that some changes make, move or remove.
func (r *reverser) takeBackGitIn(changes []fschange.Change) error {
	var folders []string
	for _, change := range changes {
		if (change.Before.Kind == fschange.Dir || change.After.Kind == fschange.Dir) && !change.IsGitsOwn() {
			folders = append(folders, fschange.Paths([]fschange.Change{change})...)
		}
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
		folder, err := r.folderOf(repo)
		if err != nil {
			return err
		}
		if folder.state().Kind != fschange.Dir {
			r.noteOutcome(repo, gitdir.Outcome{Left: []string{"nothing is taken back, since the repository is gone"}})
			continue
		}
		d := &draft{reverser: r, dir: repo.dir, folder: folder}
		tables, err := d.node(gitdir.TableList)
		if err != nil {
			return err
		}
		if tables.hold == conflicting {
			const left = "all refs and the index stay, since someone else has moved a ref"
			r.noteOutcome(repo, gitdir.Outcome{Left: []string{left}})
			continue
		}
		outcome, err := gitdir.TakeBack(d, pending)
		if err != nil {
			return err
		}
		r.noteOutcome(repo, outcome)
		outcome.Done.Dir, outcome.Done.Root = folder.dir, folder.root
		folder.done = append(folder.done, outcome.Done)
	}
	return nil
}

func (r *reverser) noteOutcome(repo *repository, outcome gitdir.Outcome) {
	for _, left := range outcome.Left {
		r.note("In %s, %s.", repo.root, left)
	}
	r.pushed = append(r.pushed, outcome.Pushed...)
	if len(outcome.Left) > 0 {
		r.leaveMovedOn(repo.path, repo.operations...)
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
	now, err := gitdir.Digest(&draft{reverser: r, dir: repo.dir})
	if err != nil {
		return err
	}
	if now != digest {
		r.note("The repository %s stays, since someone else has worked in it.", repo.dir)
		r.leaveMovedOn(repo.path, operationID)
		repo.isOthersCheckout = true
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
