package git

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"deskhand/server/fault"
)

// Stage is `git add`. If filters is set, the repository's own filters run.
func (r *Repo) Stage(ctx context.Context, specs []string, filters bool) error {
	_, err := r.run(ctx, invocation{dir: r.Root, args: append([]string{"add", "--"}, specs...), withFilters: filters})
	return err
}

// Unstage resets paths in the index to HEAD, and leaves the work tree alone.
func (r *Repo) Unstage(ctx context.Context, specs []string) error {
	_, err := r.Read(ctx, append([]string{"reset", "--quiet", "--"}, specs...)...)
	return err
}

// Tracks reports whether the index has any of the pathspecs.
func (r *Repo) Tracks(ctx context.Context, specs ...string) (bool, error) {
	out, err := r.Read(ctx, append([]string{"ls-files", "-z", "--"}, specs...)...)
	return len(out) > 0, err
}

// CheckBranchName reports a name that no branch can have.
func (r *Repo) CheckBranchName(ctx context.Context, name string) error {
	if !strings.HasPrefix(name, "-") && name != "HEAD" && name != "@" && !strings.Contains(name, "\x00") {
		if _, err := r.Read(ctx, "check-ref-format", "refs/heads/"+name); !answersNo(err) {
			return err
		}
	}
	return fault.Errorf(fault.InvalidArgument, "%.80q cannot be the name of a branch", name).
		WithHint("Use letters, digits, - and /, as in fix/login.")
}

// CreateBranch makes a branch at a commit.
func (r *Repo) CreateBranch(ctx context.Context, name, commit string) error {
	_, err := r.Read(ctx, "branch", "--no-track", "--", name, commit)
	return err
}

// SwitchToNewBranch makes a branch at HEAD, and switches to it. No file changes.
func (r *Repo) SwitchToNewBranch(ctx context.Context, name string) error {
	_, err := r.Read(ctx, "switch", "--quiet", "--no-track", "--create", name)
	return err
}

var commitHooks = []string{
	"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-index-change", "reference-transaction",
}

// CommitHooks lists the paths of the hooks that a commit would run.
func (r *Repo) CommitHooks(ctx context.Context) ([]string, error) {
	// Ask git without the setting that turns hooks off. The question runs none.
	bare := *r
	bare.overrides = slices.DeleteFunc(slices.Clone(r.overrides), func(s setting) bool {
		return s.key == "core.hooksPath"
	})
	out, err := bare.Read(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	dir := filepath.FromSlash(strings.TrimSuffix(string(out), "\n"))
	var hooks []string
	for _, name := range commitHooks {
		for _, file := range []string{name, name + ".exe"} {
			path := filepath.Join(dir, file)
			if info, err := os.Stat(path); err == nil && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows") {
				hooks = append(hooks, path)
			}
		}
	}
	return hooks, err
}
