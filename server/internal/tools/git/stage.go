package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/state/opstate"
)

// withSubmodules overrides settings that hide them from a diff, though a commit takes them.
const withSubmodules = "--ignore-submodules=none"

var staged = git.Comparison{"--cached", withSubmodules}

// digest is the same for the same changes.
func digest[T git.Change | git.Entry | string](changes []T) string {
	return fschange.Hash(fmt.Appendf(nil, "%#v", changes))
}

type stageArgs struct {
	InRepository
	Paths   []string `json:"paths" desc:"Files or folders, without wildcards. . is all."`
	Unstage bool     `json:"unstage,omitempty" desc:"Take them out of the next commit instead."`
}

func stageTool(runner *command.Runner) *tool.Tool {
	return declare(tool.Spec{
		Name:       "git_stage",
		Risk:       control.Write,
		AfterCrash: crashCheck(stageAfterCrash),
		Description: "Stages files for the next commit as `git add` does, deletions included and ignored files " +
			"left out. It replies with all that is staged.",
		Keywords: "add index unstage track",
		Uses: "stage, add, include, mark these files for the next commit; put in the index, start tracking, get " +
			"ready to commit",
	}, undoably(runner, planStage))
}

func planStage(ctx context.Context, r repo, args stageArgs) (*tool.Plan, error) {
	names, err := r.names(args.Paths...)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, fault.Errorf(fault.InvalidArgument, "paths is empty").WithHint(`["."] stages everything.`)
	}
	specs := git.Literal(names)
	status, err := r.Status(ctx, true, specs...)
	if err != nil {
		return nil, err
	}
	before, err := r.Changes(ctx, staged, nil)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(status.Entries, func(entry git.Entry) bool {
		return args.Unstage && !entry.Staged() || !args.Unstage && entry.Code[1] == ' '
	})
	verb := "Stage"
	if args.Unstage {
		verb = "Unstage"
	}
	plan := &tool.Plan{
		Summary:  fmt.Sprintf("%s %s in %s", verb, tool.Counted(len(entries), "file", "files"), r.Root),
		Effects:  []tool.Effect{r.manageEffect()},
		Pin:      digest(entries),
		UndoNote: "No file changes, and it can be undone.",
		Evidence: evidence{Root: r.Root, Staged: digest(before)}.String(),
	}
	var files []string
	for _, entry := range entries {
		files = append(files, entry.Name)
		plan.Preview.Files = append(plan.Preview.Files, r.line(entry.Code, entry.Name, entry.From))
		// Staging copies a file to where it is soon pushed, so a secret asks.
		if !args.Unstage && !r.readable(entry.Name) {
			plan.Effects = append(plan.Effects, tool.Effect{Kind: tool.ReadPath, Target: r.Path(entry.Name)})
		}
	}
	var filters []git.Program
	if !args.Unstage {
		if filters, err = r.FiltersOf(ctx, files); err != nil {
			return nil, err
		}
	}
	// Without its filter, a file that should be encrypted would be staged in the clear.
	if len(filters) > 0 {
		plan.Preview.Command = strings.Join(describe(filters), "\n")
		plan.Preview.Dir = r.Root
		plan.Effects = append(plan.Effects, r.runEffect(plan.Preview.Command))
	}
	plan.Run = func(ctx context.Context, _ string) (_ *tool.Result, err error) {
		if args.Unstage {
			err = r.Unstage(ctx, specs)
		} else {
			err = r.Stage(ctx, specs, len(filters) > 0)
		}
		return r.afterStaging(ctx, fmt.Sprintf("%sd %s", verb, tool.Counted(len(entries), "file", "files")), err)
	}
	return plan, nil
}

// afterStaging lists what is staged even if git refused, since it may have staged the other paths.
func (r repo) afterStaging(ctx context.Context, done string, refusal error) (*tool.Result, error) {
	now, err := r.compare(ctx, staged, nil, DiffOptions{Stat: true})
	if err != nil {
		return nil, cmp.Or(refusal, err)
	}
	result := &tool.Result{
		Summary:  done + "; the next commit has " + now.String(),
		Data:     now.diffData,
		Text:     []string{now.text},
		Warnings: now.warnings,
	}
	if refusal != nil {
		result.Summary = "The next commit has " + now.String()
		result.Errors = []*fault.Error{tool.Explain(refusal)}
	}
	return result, nil
}

// stageAfterCrash relies on git replacing the index whole or not at all.
func stageAfterCrash(ctx context.Context, r *git.Repo, e evidence, _ opstate.Interrupted) (opstate.State, string) {
	now, err := r.Changes(ctx, staged, nil)
	switch {
	case err != nil:
		return opstate.Uncertain, err.Error()
	case digest(now) == e.Staged:
		return opstate.NotDone, "The index is as it was."
	}
	return opstate.Done, "The index has changed."
}
