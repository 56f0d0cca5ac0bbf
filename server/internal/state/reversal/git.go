package reversal

import (
	"maps"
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
	// isUnsure says that some of it was seen during a job or after a crash, and that it was not chosen by name.
	isUnsure bool

	// hasMovedOn says that some of it is left for what others have done since.
	hasMovedOn bool

	// pending are the changes that the tree has passed and not taken back yet, newest first.
	pending []gitdir.Change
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
			r.note("The repository in %s is gone, so nothing in it is taken back.", repo.root)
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
	for _, branch := range outcome.Pushed {
		r.note("What was pushed to %s stays there.", branch)
	}
	if len(outcome.Left) > 0 {
		repo.hasMovedOn = true
		for _, id := range repo.operations {
			r.partial[id] = true
		}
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
		r.partial[operationID], repo.hasMovedOn = true, true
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
