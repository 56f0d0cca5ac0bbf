package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/state/opstate"
)

type branchData struct {
	Name     string `json:"name"`
	Hash     string `json:"hash,omitempty"`
	Subject  string `json:"subject,omitempty"`
	Current  bool   `json:"current,omitempty"`
	Remote   bool   `json:"remote,omitempty"`
	Upstream string `json:"upstream,omitempty"`
	Ahead    int    `json:"ahead,omitempty"`
	Behind   int    `json:"behind,omitempty"`
	// Worktree is another folder, in which it is checked out.
	Worktree string `json:"worktree,omitempty"`
}

type branchListArgs struct {
	InRepository
	Paging
}

var branchListTool = declare(tool.Spec{
	Name: "git_branch_list",
	Description: "Lists a Git repository's local branches and then its remote ones, with their last commits. It " +
		"fetches nothing.",
	Keywords: "branches remote tracking worktree current",
	Uses:     "which branches are there, exist, do we have; local and remote, stale, all feature branches",
}, func(_ context.Context, r repo, args branchListArgs) (*tool.Plan, error) {
	return r.planRead("the branches", func(ctx context.Context) (*tool.Result, error) {
		branches, err := r.Branches(ctx)
		var items []branchData
		for _, b := range branches {
			if b.Current {
				b.Worktree = ""
			}
			items = append(items, branchData{
				b.Name, short(b.Hash), tool.Cut(b.Subject, 200), b.Current, b.Remote, b.Upstream, b.Ahead, b.Behind,
				filepath.FromSlash(b.Worktree),
			})
		}
		page := tool.PageOf(items, args.Offset, cmp.Or(args.Limit, 50))
		return &tool.Result{
			Summary: fmt.Sprintf("Listed %d of %s", len(page.Items), tool.Counted(len(items), "branch", "branches")),
			Data:    page,
		}, err
	}), nil
})

type createBranchArgs struct {
	InRepository
	Name   string `json:"name"`
	Base   string `json:"base,omitempty" desc:"The commit to start from. Default: HEAD."`
	Switch bool   `json:"switch,omitempty" desc:"Also make it the current branch. Only from HEAD, so that no file changes."`
}

func createBranchTool(runner *command.Runner) *tool.Tool {
	return declare(tool.Spec{
		Name:        "git_create_branch",
		Risk:        control.Write,
		AfterCrash:  crashCheck(branchAfterCrash),
		Description: "Makes a Git branch, and with switch goes on in it. It never moves a branch that exists.",
		Keywords:    "new checkout switch feature",
		Uses:        "make, start, cut, check out a new branch for this feature, fix or experiment; branch off",
	}, undoably(runner, planCreateBranch))
}

func planCreateBranch(ctx context.Context, r repo, args createBranchArgs) (*tool.Plan, error) {
	if err := r.CheckBranchName(ctx, args.Name); err != nil {
		return nil, err
	}
	if _, err := r.Resolve(ctx, "refs/heads/"+args.Name); err == nil {
		return nil, fault.Errorf(fault.AlreadyExists, "%s already has a branch %s", r.Root, args.Name)
	}
	head, err := r.Head(ctx)
	start := head
	if err == nil && args.Base != "" {
		start, err = r.Resolve(ctx, args.Base)
	}
	switch {
	case err != nil:
		return nil, err
	case args.Switch && start != head:
		return nil, fault.Errorf(fault.InvalidArgument,
			"switch needs a branch that starts at HEAD, since another would change files").
			WithHint("Leave base or switch out.")
	case start == "" && !args.Switch:
		return nil, fault.Errorf(fault.Conflict, "%s has no commit yet for a branch to start from", r.Root).
			WithHint("With switch, the first commit goes to the new branch.")
	}
	what := "the branch " + args.Name
	if args.Switch {
		what += ", now the current one,"
	}
	return &tool.Plan{
		Summary:  "Make " + what + " in " + r.Root,
		Effects:  []tool.Effect{r.manageEffect()},
		Pin:      start,
		UndoNote: "No file changes, and it can be undone.",
		Evidence: evidence{Root: r.Root, Branch: args.Name}.String(),
		Run: func(ctx context.Context, _ string) (*tool.Result, error) {
			result := &tool.Result{
				Summary: "Made " + what + " in " + r.Root,
				Data:    branchData{Name: args.Name, Hash: short(start), Current: args.Switch},
			}
			if args.Switch {
				return result, r.SwitchToNewBranch(ctx, args.Name)
			}
			return result, r.CreateBranch(ctx, args.Name, start)
		},
	}, nil
}

func branchAfterCrash(ctx context.Context, r *git.Repo, e evidence, _ opstate.Interrupted) (opstate.State, string) {
	_, err := r.Resolve(ctx, "refs/heads/"+e.Branch)
	status, _ := r.Status(ctx, false)
	if err == nil || status.Branch == e.Branch { // the current branch has no ref before its first commit
		return opstate.Done, "The branch " + e.Branch + " exists."
	}
	if fault.CodeOf(err) == fault.NotFound {
		return opstate.NotDone, "There is no branch " + e.Branch + "."
	}
	return opstate.Uncertain, err.Error()
}
