package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func (c *cli) taskRewindCommand() *cobra.Command {
	var request control.RewindRequest
	var yes bool
	run := func(ctx context.Context, client *control.Client, args []string) (err error) {
		if request.Paths, err = absolutePaths(request.Paths); err != nil {
			return err
		}
		plan, err := planRewind(ctx, client, args[0], request)
		if err != nil {
			return err
		}
		if request.DryRun {
			return show(c, plan.Rewind, func() { plan.print(c.say, allLines) })
		}
		plan.print(c.note, previewLines)
		if !yes && isTerminal(c.stdin) {
			if plan, err = c.confirmRewind(ctx, client, plan); err != nil {
				return err
			}
		}
		return c.rewind(ctx, client, plan)
	}
	cmd := c.stateCommand("rewind ID", "Take a task back, commits included", cobra.ExactArgs(1), run)
	cmd.Example = "  deskhand task rewind ID --dry-run\n  deskhand task rewind ID --to op_k3f7a2b4c5d6 --path src"
	flags := cmd.Flags()
	flags.StringVar(&request.To, "to", "", "keep this `operation` and those before it")
	flags.StringArrayVar(&request.Paths, "path", nil,
		"only this `file` or folder; .git stands for commits, branches, the index and the stash (repeatable)")
	flags.BoolVar(&request.DryRun, "dry-run", false, "only list what the rewind would do")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask, and leave what changed during a job unless --path names it")
	return cmd
}

// rewindPlan is a dry run, with what was asked for.
type rewindPlan struct {
	control.Rewind
	taskID  string
	request control.RewindRequest
	// leftOut are files of an earlier plan that the request's paths now leave out.
	leftOut []control.ChangedFile
}

func planRewind(
	ctx context.Context,
	client *control.Client,
	taskID string,
	request control.RewindRequest,
) (rewindPlan, error) {
	request.DryRun = true
	rewind, err := client.RewindTask(ctx, taskID, request)
	return rewindPlan{Rewind: rewind, taskID: taskID, request: request}, err
}

// isRefused says that a file which was asked for by name cannot be taken back. Then none is.
func (p rewindPlan) isRefused() bool {
	return p.Refusal != nil && slices.ContainsFunc(p.Files, isTakenBack)
}

func (p rewindPlan) print(line lineWriter, most int) {
	line("%s", p.Summary)
	printFiles(line, slices.Concat(p.Files, p.leftOut), most)
	for _, note := range p.Notes {
		line("%s", note)
	}
	if p.isRefused() {
		line("The rewind will change nothing, since it takes back all the files that are named, or none.")
	} else {
		line("The rewind will %s.", control.UndoOutcome(p.Files))
	}
}

// confirmRewind asks at the terminal, and gives the plan that the user has agreed to.
func (c *cli) confirmRewind(ctx context.Context, client *control.Client, plan rewindPlan) (rewindPlan, error) {
	if accepted := c.offerUnsure(plan.Files); len(accepted) > 0 {
		request := plan.request
		paths, leftOut := pathsWith(plan.Files, accepted)
		request.Paths = paths
		wider, err := planRewind(ctx, client, plan.taskID, request)
		if err != nil {
			return plan, err
		}
		wider.leftOut = withoutPathsOf(leftOut, wider.Files)
		plan = wider
		plan.print(c.note, previewLines)
	}
	changesSomething := slices.ContainsFunc(plan.Files, isTakenBack) && !plan.isRefused()
	if changesSomething && !c.confirm("Go on?") {
		return plan, errDeclined
	}
	return plan, nil
}

// carryOut fails if the rewind would now do something else than was shown.
func (p rewindPlan) carryOut(ctx context.Context, client *control.Client) (control.Rewind, error) {
	if !slices.ContainsFunc(p.Files, isTakenBack) {
		return p.Rewind, nil
	}
	request := p.request
	request.DryRun = false
	request.Seen = p.Fingerprint
	return client.RewindTask(ctx, p.taskID, request)
}

func (c *cli) rewind(ctx context.Context, client *control.Client, plan rewindPlan) error {
	done, err := plan.carryOut(ctx, client)
	if err != nil {
		return err
	}
	done.Files = append(done.Files, plan.leftOut...)
	if err := show(c, done, func() { c.sayRewound(done) }); err != nil {
		return err
	}
	return blockedError(done.Files)
}

func (c *cli) sayRewound(done control.Rewind) {
	if done.OperationID == "" {
		c.say("Nothing was changed.")
		return
	}
	c.say("Rewound as %s. `deskhand undo %[1]s` takes the rewind back.", done.OperationID)
}

// blockedError fails a rewind that has left something against the user's wish.
func blockedError(files []control.ChangedFile) error {
	var paths []string
	code := fault.NotFound
	for _, file := range files {
		if file.Left == control.LeftMovedOn {
			paths = append(paths, "what has moved on in "+file.Path)
		} else if isBlocked(file) {
			paths = append(paths, file.Path)
		}
		if file.Left == control.LeftInConflict || file.Left == control.LeftMovedOn {
			code = fault.Conflict
		}
	}
	if len(paths) == 0 {
		return nil
	}
	return fault.Errorf(code, "the rewind could not take back %s", firstFew(paths))
}
