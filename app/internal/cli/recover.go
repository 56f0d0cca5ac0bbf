package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) recoverCommand() *cobra.Command {
	list := c.stateCommand("list", "List the uncertain operations, with their evidence", cobra.NoArgs, c.listUncertain)
	settle := func(verb, short string, resolution control.Resolution) *cobra.Command {
		run := func(ctx context.Context, client *control.Client, args []string) error {
			if err := client.Settle(ctx, args[0], resolution); err != nil {
				return err
			}
			return c.done("Settled %s.", args[0])
		}
		return c.stateCommand(verb+" ID", short, cobra.ExactArgs(1), run)
	}
	return group("recover", "Settle the operations that a crash left uncertain", list,
		settle("done", "Record that it happened", control.Happened),
		settle("not-done", "Record that it did not happen", control.DidNotOccur),
		settle("undo", "Put its files back as they were before it", control.UndoIt),
	)
}

func (c *cli) listUncertain(ctx context.Context, client *control.Client, _ []string) error {
	uncertain, err := client.Uncertain(ctx)
	if err != nil {
		return err
	}
	return show(c, uncertain, func() {
		for _, operation := range uncertain {
			c.say("%s  %s  %s tried: %s",
				operation.OperationID, formatTime(operation.StartedAt, ""), operation.Client, operation.Summary)
			for _, finding := range operation.Evidence {
				c.say("    %s", finding)
			}
			if operation.CanUndo {
				c.say("    Undoing it will %s.", operation.UndoOutcome)
			}
		}
		if len(uncertain) == 0 {
			c.say("Nothing is uncertain.")
		} else {
			c.note("Settle one with `deskhand recover done|not-done|undo ID`.")
		}
	})
}
