package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) loopCommand() *cobra.Command {
	list := c.stateCommand("list", "List the runs, newest first", cobra.NoArgs, c.listLoops)
	report := c.stateCommand("show ID", "Show a run's checklist, verification and iterations",
		cobra.ExactArgs(1), c.showLoop)
	stop := c.stateCommand("stop ID", "End a run with its coding agent", cobra.ExactArgs(1), c.stopLoop)
	return group("loop", "See and stop the runs of a coding agent", list, report, stop)
}

func (c *cli) stopLoop(ctx context.Context, client *control.Client, args []string) error {
	run, err := client.StopLoop(ctx, args[0])
	if err != nil {
		return err
	}
	return show(c, run, func() { c.say("%s has ended, %s: %s.", run.ID, run.State, run.Detail) })
}

func (c *cli) showLoop(ctx context.Context, client *control.Client, args []string) error {
	run, err := client.Loop(ctx, args[0])
	if err != nil {
		return err
	}
	return show(c, run, func() { c.sayLines("", run.Report) })
}

func (c *cli) listLoops(ctx context.Context, client *control.Client, _ []string) error {
	loops, err := client.Loops(ctx)
	if err != nil {
		return err
	}
	return showList(c, loops, "No loop has run.", "ID STATE ITEMS ITERATION VERIFIED STARTED CLIENT PROJECT", loopRow)
}

func loopRow(run control.Loop) []string {
	verified := "no"
	if run.Verified {
		verified = "yes"
	}
	return []string{
		run.ID, string(run.State), fmt.Sprintf("%d/%d", run.ItemsDone, run.ItemsTotal),
		fmt.Sprintf("%d/%d", run.Iteration, run.MaxIterations),
		verified, formatTime(run.StartedAt, "-"), run.Client, run.ProjectDir,
	}
}
