package git

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// WouldClean lists the paths that `git clean` would remove if it ran in a folder. options only choose the files.
func (r *Repo) WouldClean(ctx context.Context, dir string, options, specs []string) (paths []string, _ error) {
	args := slices.Concat([]string{"clean", "--dry-run"}, options, []string{"--"}, specs)
	out, err := r.run(ctx, invocation{dir: dir, args: args})
	for line := range strings.Lines(string(out)) {
		name, isRemoved := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove ")
		if unquoted, err := strconv.Unquote(name); err == nil && strings.HasPrefix(name, `"`) {
			name = unquoted
		}
		if isRemoved {
			paths = append(paths, filepath.Join(dir, filepath.FromSlash(name)))
		}
	}
	return paths, err
}

// Tracked lists the paths in the index that some pathspecs match.
func (r *Repo) Tracked(ctx context.Context, specs []string) ([]string, error) {
	return r.paths(ctx, append([]string{"ls-files", "-z", "--"}, specs...)...)
}

// FilesIn lists the paths that a commit holds.
func (r *Repo) FilesIn(ctx context.Context, commit string) ([]string, error) {
	return r.paths(ctx, "ls-tree", "-r", "-z", "--name-only", "--end-of-options", commit)
}

// DeletedBetween lists the paths that one commit holds and another lacks.
func (r *Repo) DeletedBetween(ctx context.Context, from, to string) ([]string, error) {
	return r.deleted(ctx, from, to)
}

// DeletedBy lists the paths that a commit deletes. A merge deletes none.
func (r *Repo) DeletedBy(ctx context.Context, commit string) ([]string, error) {
	return r.deleted(ctx, commit)
}

// WrittenBy lists the paths that a commit adds or changes.
func (r *Repo) WrittenBy(ctx context.Context, commit Commit) ([]string, error) {
	args := []string{"diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--diff-filter=d", "--root"}
	return r.paths(ctx, slices.Concat(args, commit.Parents[:min(len(commit.Parents), 1)], []string{commit.Hash, "--"})...)
}

func (r *Repo) deleted(ctx context.Context, commits ...string) ([]string, error) {
	args := []string{"diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--diff-filter=D", "--end-of-options"}
	return r.paths(ctx, slices.Concat(args, commits, []string{"--"})...)
}

func (r *Repo) paths(ctx context.Context, args ...string) (paths []string, _ error) {
	out, err := r.Read(ctx, args...)
	for _, name := range records(out) {
		paths = append(paths, r.Path(name))
	}
	return paths, err
}

// OnlyOn lists the commits of a tip that neither a tag, a remote nor a branch leads to, once some branches
// are gone. It also leaves out those of kept, if that names a commit.
func (r *Repo) OnlyOn(ctx context.Context, tip string, goneBranches []string, kept string) ([]Commit, error) {
	args := []string{tip, "--not", "--tags", "--remotes"}
	if kept != "" {
		args = append(args, kept)
	}
	for _, branch := range goneBranches {
		args = append(args, "--exclude="+branch)
	}
	return r.Log(ctx, append(args, "--branches", "--")...)
}

// Stashes lists the stash, newest first.
func (r *Repo) Stashes(ctx context.Context) ([]Commit, error) {
	return r.Log(ctx, "--walk-reflogs", "--ignore-missing", "refs/stash", "--")
}
