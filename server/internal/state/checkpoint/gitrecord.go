package checkpoint

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
)

// gitRecord is what a command did to the repositories of a workspace.
type gitRecord struct {
	repositories []gitdir.Change
	// changes are those in git folders that can be taken back as files are.
	changes []fschange.Change
	// restorable has the git folders that were removed and are wholly kept.
	restorable map[string]bool
	// made has the new ones.
	made map[string]bool
	// unknown has those whose changes are not known, since the store had no room for their refs or index.
	unknown []string
}

// recordGit is given what has changed outside the git folders.
func (k *Keeper) recordGit(
	ctx context.Context,
	files comparison,
	differences []*difference,
	lastSeen time.Time,
) (gitRecord, error) {
	record := gitRecord{restorable: map[string]bool{}, made: map[string]bool{}}
	newTrees := files.newWorkTrees(differences)
	for _, repository := range files.mark.Repositories {
		for _, d := range differences {
			if d.from != nil && files.path(d.from.rel) == repository.Root {
				repository = repository.movedTo(files.path(d.rel))
			}
		}
		c, err := k.compare(ctx, repository)
		if err != nil {
			return record, err
		}
		g := gitComparison{comparison: c, keeper: k, record: &record, ctx: ctx, newTrees: newTrees, lastSeen: lastSeen}
		if err := g.recordAll(); err != nil {
			return record, err
		}
	}
	err := record.addNewRepositories(files, differences)
	// A new work tree must go before the branch that it has checked out can.
	slices.SortStableFunc(record.repositories, func(a, b gitdir.Change) int { return len(a.Made) - len(b.Made) })
	for i, change := range record.repositories {
		if change.Made != "" && !lastSeen.IsZero() {
			record.repositories[i].Late = lastTouched(change.Dir).After(lastSeen)
		}
	}
	return record, err
}

// leaveOut drops what other operations have journalled as theirs meanwhile.
func (record *gitRecord) leaveOut(others otherSteps) error {
	if len(record.repositories) == 0 && len(record.changes) == 0 {
		return nil
	}
	steps, err := others()
	paths := map[string]bool{}
	names := map[string]map[string]bool{} // by git folder
	for _, step := range steps {
		for _, path := range fschange.Paths(step.Changes) {
			paths[path] = true
		}
		for _, change := range step.Git {
			if names[change.Dir] == nil {
				names[change.Dir] = map[string]bool{}
			}
			for _, name := range change.Names() {
				names[change.Dir][name] = true
			}
			paths[change.Dir] = paths[change.Dir] || change.Made != ""
		}
	}
	record.changes = slices.DeleteFunc(record.changes, func(change fschange.Change) bool { return paths[change.Path] })
	for i, change := range record.repositories {
		record.repositories[i] = change.Without(names[change.Dir])
	}
	record.repositories = slices.DeleteFunc(record.repositories, func(change gitdir.Change) bool {
		hasFile := func(file fschange.Change) bool { return fspath.Within(change.Dir, file.Path) }
		return paths[change.Dir] || change.IsEmpty() && !slices.ContainsFunc(record.changes, hasFile)
	})
	return err
}

// movedTo is the mark of a git folder that went to a new path, with its work tree.
func (m Mark) movedTo(root string) Mark {
	trees := map[string]string{}
	for name, tree := range m.Trees {
		if below, err := filepath.Rel(filepath.Dir(m.Root), tree); err == nil && filepath.IsLocal(below) {
			tree = filepath.Join(filepath.Dir(root), below)
		}
		trees[name] = tree
	}
	m.Root, m.Trees = root, trees
	return m
}

// newWorkTrees gives the work tree of each git folder that a new .git file names.
func (c comparison) newWorkTrees(differences []*difference) map[string]string {
	trees := map[string]string{}
	for _, d := range differences {
		if path.Base(d.rel) == ".git" && d.creates(fschange.File) {
			tree, gitDir := walk.RepositoryOf(filepath.Dir(c.path(d.rel)))
			trees[gitDir] = tree
		}
	}
	return trees
}

// addNewRepositories notes each .git that the command made, and did not bring from elsewhere.
func (record *gitRecord) addNewRepositories(c comparison, differences []*difference) error {
	for _, d := range differences {
		dir := c.path(d.rel)
		if path.Base(d.rel) != ".git" || !d.creates(fschange.Dir) || d.doubt != "" || !isGitFolder(dir) {
			continue
		}
		config, err := os.Lstat(filepath.Join(dir, "config"))
		if err != nil || walk.StampOf(config).ModifiedBefore(c.mark.Clock) {
			continue
		}
		if err := record.addMade(dir, filepath.Dir(dir)); err != nil {
			return err
		}
	}
	return nil
}

func (record *gitRecord) addMade(dir, tree string) error {
	digest, err := gitdir.Digest(gitdir.OnDisk(dir))
	record.repositories = append(record.repositories, gitdir.Change{Dir: dir, Root: tree, Made: digest})
	record.made[dir] = true
	return err
}
