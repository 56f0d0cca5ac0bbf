package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/text/textfile"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/work/loop"
)

const (
	reviewKind  = "review"
	maxCommands = 20
)

// Goal is the arguments that say when a project is done.
type Goal struct {
	GoalFile             string   `json:"goal_file,omitempty" desc:"Markdown, best with lines of - [ ] to do. Relative to project_dir. Default: PROJECT_GOAL.md."`
	VerificationCommands []string `json:"verification_commands,omitempty" desc:"Shell commands that must all exit with 0, such as the tests. Without any, nothing is verified."`
}

// draftOrder reads the goal, and plans the verification commands beside the given
// effects. The order's subcall has all of them approved, as the plan's pop-up
// shows them. goal is the file's text.
func (ts toolset) draftOrder(
	ctx context.Context,
	call tool.Call,
	dir string,
	target Goal,
	effects ...tool.Effect,
) (order loop.Order, plan *tool.Plan, goal string, err error) {
	if len(target.VerificationCommands) > maxCommands {
		return order, nil, "", fault.Errorf(fault.TooLarge, "there are %d verification commands; the limit is %d",
			len(target.VerificationCommands), maxCommands)
	}
	order = loop.Order{Subcall: call.Subcall(), Dir: dir, Commands: target.VerificationCommands}
	if order.GoalFile, goal, err = readGoal(call, dir, cmp.Or(target.GoalFile, "PROJECT_GOAL.md")); err != nil {
		return order, nil, "", err
	}
	if order.Goal, err = loop.ParseGoal(goal); err != nil {
		return order, nil, "", err
	}
	plan = &tool.Plan{Effects: effects, Preview: control.Preview{Command: strings.Join(order.Commands, "\n"), Dir: dir}}
	for _, text := range order.Commands {
		check, err := ts.runner.Check(ctx, call, text, dir)
		if err != nil {
			return order, nil, "", err
		}
		plan.Effects = append(plan.Effects, check.Effects...)
		plan.Preview.Notes = check.Preview.Notes[:1] // the note that names the shell
	}
	for _, effect := range append(slices.Clip(plan.Effects), tool.Effect{Kind: tool.ReadPath, Target: dir}) {
		order.Subcall.Approved = append(order.Subcall.Approved, policy.Key(effect))
	}
	return order, plan, goal, nil
}

func readGoal(call tool.Call, dir, typed string) (path, text string, err error) {
	if expanded, err := fspath.Expand(typed); err == nil && !filepath.IsAbs(expanded) {
		typed = filepath.Join(dir, expanded)
	}
	if path, err = call.Path(typed, tool.Read); err != nil {
		return "", "", err
	}
	content, state, err := fschange.Read(path, loop.MaxGoalBytes)
	switch {
	case fault.CodeOf(err) == fault.TooLarge:
		return "", "", fault.Errorf(fault.TooLarge, "the goal file %s is over the limit of %d KiB",
			path, loop.MaxGoalBytes>>10)
	case err != nil:
		return "", "", err
	case state.Kind != fschange.File:
		return "", "", fault.Errorf(fault.NotFound, "there is no goal file %s", path).
			WithHint("Write the goal there, best as lines of `- [ ] something to do`, or name another with goal_file.")
	}
	document, err := textfile.Parse(content, "")
	if err != nil {
		return "", "", fault.Errorf(fault.InvalidArgument, "the goal file %s is not text", path)
	}
	return path, document.Text, nil
}

type reviewArgs struct {
	Project
	Goal
}

// reviewOutput is the output of a review's job.
type reviewOutput struct {
	Review   loop.Review  `json:"review"`
	Failures string       `json:"failures,omitempty"`
	Error    *fault.Error `json:"error,omitempty"`
}

func (ts toolset) planReview(ctx context.Context, call tool.Call, args reviewArgs) (*tool.Plan, error) {
	dir, err := args.resolve(call, tool.Read)
	if err != nil {
		return nil, err
	}
	order, plan, _, err := ts.draftOrder(ctx, call, dir, args.Goal)
	if err != nil {
		return nil, err
	}
	order.Subcall.Origin = "a review of the project"
	plan.Summary = "Review " + dir + " against its goal, with " +
		tool.Counted(len(order.Commands), "command", "commands")
	plan.Run = func(ctx context.Context, operationID string) (*tool.Result, error) {
		request := job.Request{
			Client:      order.Subcall.Client,
			OperationID: operationID,
			Text:        "review of the project",
			Kind:        reviewKind,
		}
		request.Command.Dir = dir
		return ts.runner.Host(ctx, request, func(ctx context.Context, output *job.Output) (err error) {
			var found reviewOutput
			found.Review, found.Failures, err = ts.loops.Review(ctx, order)
			if err != nil {
				found.Error = tool.Explain(err)
			}
			return cmp.Or(json.NewEncoder(output).Encode(found), err)
		})
	}
	return plan, nil
}

// reviewReply words the end of a review, for its call or for job_wait.
func reviewReply(record job.Record, output string, outcome command.Outcome) (*tool.Result, error) {
	var found reviewOutput
	if json.Unmarshal([]byte(output), &found) != nil {
		found.Error = cmp.Or(command.Failure(record), fault.Errorf(fault.Unavailable, "the review's result is lost"))
	}
	if found.Error != nil {
		return &tool.Result{Data: outcome, Errors: []*fault.Error{found.Error}}, nil
	}
	result := &tool.Result{Summary: "The goal is met", Text: []string{found.Failures}, Data: struct {
		loop.Review
		command.Outcome
	}{found.Review, outcome}}
	if !found.Review.Complete {
		result.Summary = "The goal is not met: " +
			tool.Counted(len(found.Review.RemainingGaps), "gap remains", "gaps remain")
	}
	if len(found.Review.Checks) == 0 {
		result.Warnings = []string{sentence(loop.NothingVerified)}
	}
	return result, nil
}
