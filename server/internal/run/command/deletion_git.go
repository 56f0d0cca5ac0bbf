package command

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/run/shells"
)

// gitLosses asks a repository what one command would throw away. Git's errors are dropped: they may quote a
// secret, and what git refuses here it refuses the command too.
type gitLosses struct {
	*losses
	shells.GitDeletion
	repo *git.Repo
}

func (l *losses) addGit(ctx context.Context, deletion shells.GitDeletion) error {
	dir, err := fspath.Resolve(deletion.Dir, fspath.Options{})
	if err != nil || l.isPrivate(dir) || !l.call.Listable(dir) {
		return nil //nolint:nilerr // the command finds no repository of the user's there
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil //nolint:nilerr // as above
	}
	deletion.Dir = dir
	g := gitLosses{losses: l, GitDeletion: deletion, repo: repo}
	switch g.Form {
	case shells.GitRemove:
		paths, _ := repo.Tracked(ctx, g.fromRoot(g.Names))
		return g.addTargets(ctx, paths)
	case shells.GitClean:
		paths, _ := repo.WouldClean(ctx, dir, g.Options, g.Names)
		return g.addTargets(ctx, paths)
	case shells.GitResetHard:
		g.addReset(ctx)
	case shells.GitCheckout:
		g.addCheckout(ctx)
	case shells.GitRestore:
		g.addOverwritten(ctx, g.Revision != "", g.fromRoot(g.Names))
	case shells.GitDeleteBranch:
		g.addBranches(ctx)
	case shells.GitDropStash:
		g.addStashes(ctx)
	}
	return nil
}

func (g gitLosses) addTargets(ctx context.Context, paths []string) error {
	for _, path := range paths {
		if err := g.addTarget(ctx, path, shells.WholeFolder); err != nil {
			return err
		}
	}
	return nil
}

// fromRoot spells pathspecs for a git that runs at the top of the work tree.
func (g gitLosses) fromRoot(specs []string) (spelled []string) {
	for _, spec := range specs {
		if !strings.HasPrefix(spec, ":") && !filepath.IsAbs(spec) {
			spec, _ = filepath.Rel(g.repo.Root, filepath.Join(g.Dir, spec)) // both are absolute
		}
		spelled = append(spelled, spec)
	}
	return spelled
}

func (g gitLosses) addReset(ctx context.Context) {
	branch := g.addOverwritten(ctx, true, nil).Branch
	if target, err := g.repo.Resolve(ctx, cmp.Or(g.Revision, "HEAD")); err == nil {
		commits, _ := g.repo.OnlyOn(ctx, "HEAD", []string{branch}, target)
		g.addCommits(ctx, commits, "the commit")
	}
}

func (g gitLosses) addCheckout(ctx context.Context) {
	_, err := g.repo.Resolve(ctx, g.Names[0])
	switch {
	case err != nil:
		g.addOverwritten(ctx, false, g.fromRoot(g.Names))
	case len(g.Names) > 1:
		g.addOverwritten(ctx, true, g.fromRoot(g.Names[1:]))
	}
}

// addOverwritten adds the files whose uncommitted changes would go. Those that are staged go only withStaged.
func (g gitLosses) addOverwritten(ctx context.Context, withStaged bool, specs []string) git.Status {
	status, _ := g.repo.Status(ctx, false, specs...)
	for _, entry := range status.Entries {
		if entry.Untracked() || !withStaged && !entry.Unstaged() {
			continue
		}
		path := g.repo.Path(entry.Name)
		state, err := fschange.Stat(path)
		holdsContent := err == nil && state.Kind != fschange.Absent && state.Kind != fschange.Dir
		if holdsContent && g.disk.shows(path) && !g.isOwnChange(ctx, entry, withStaged) {
			g.addPath(len(g.found), "discard the changes to", path, false)
		}
	}
	return status
}

// isOwnChange reports whether the task made a file, or found it as Git has it.
func (g gitLosses) isOwnChange(ctx context.Context, entry git.Entry, withStaged bool) bool {
	path := g.repo.Path(entry.Name)
	if g.own.MadeFile(path) {
		return true
	}
	original := g.own.Found(path)
	if original == "" {
		return false
	}
	versions := []string{"HEAD:" + entry.Name}
	if !withStaged {
		versions = append(versions, ":0:"+entry.Name)
	}
	return slices.ContainsFunc(versions, func(blob string) bool {
		content, err := g.repo.Checkout(ctx, blob, entry.Name, false)
		return err == nil && fschange.Hash(content) == original
	})
}

func (g gitLosses) addBranches(ctx context.Context) {
	for _, branch := range g.Names {
		tip, err := g.repo.Resolve(ctx, "refs/heads/"+branch)
		if err == nil {
			commits, _ := g.repo.OnlyOn(ctx, tip, g.Names, "")
			g.addCommits(ctx, commits, "the branch "+branch+" with its commit")
		}
	}
}

func (g gitLosses) addStashes(ctx context.Context) {
	stashes, _ := g.repo.Stashes(ctx)
	for position, stash := range stashes {
		if len(g.Names) == 0 || slices.Contains(g.Names, fmt.Sprintf("stash@{%d}", position)) {
			g.addCommits(ctx, []git.Commit{stash}, "the stash")
		}
	}
}

func (g gitLosses) addCommits(ctx context.Context, commits []git.Commit, noun string) {
	for _, commit := range commits {
		if g.own.MadeFolder(g.repo.GitDir) || g.own.MadeCommit(commit.Hash) && g.holdsOnlyOwnWork(ctx, commit) {
			continue
		}
		line := fmt.Sprintf("drop %s %s: %s", noun, gitdir.ShortID(commit.Hash), commit.Subject)
		effect := tool.Effect{Kind: tool.DeleteInGit, Target: g.repo.Root, Folder: true}
		g.found = append(g.found, loss{effect: effect, line: line, commit: commit.Hash})
	}
}

// holdsOnlyOwnWork reports whether a commit or a stash of the task's has taken in none of the user's uncommitted work.
func (g gitLosses) holdsOnlyOwnWork(ctx context.Context, commit git.Commit) bool {
	const untrackedParent, mostFiles = 2, 200
	paths, err := g.repo.WrittenBy(ctx, commit)
	if len(commit.Parents) > untrackedParent {
		untracked, _ := g.repo.FilesIn(ctx, commit.Parents[untrackedParent])
		paths = append(paths, untracked...)
	}
	base := commit
	for err == nil && g.own.MadeCommit(base.Hash) && len(base.Parents) > 0 {
		base, err = g.repo.Commit(ctx, base.Parents[0])
	}
	isUsers := func(path string) bool {
		original, isChanged := g.own.AtStart(path)
		switch {
		case !isChanged: // a commit leaves the user's work in the file, where a stash would have changed it
			return len(commit.Parents) < 2
		case original.Kind == fschange.Absent:
			return false
		}
		name, _ := filepath.Rel(g.repo.Root, path) // both are absolute
		committed, err := g.repo.Checkout(ctx, base.Hash+":"+name, name, false)
		return err != nil || fschange.Hash(committed) != original.SHA256
	}
	return err == nil && len(paths) <= mostFiles && !slices.ContainsFunc(paths, isUsers)
}
