package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) modeCommand() *cobra.Command {
	return c.stateCommand("mode [readonly|ask|auto|trust]", "Show or set how much agents may do unasked",
		cobra.MaximumNArgs(1),
		c.showOrSetMode)
}

func (c *cli) showOrSetMode(ctx context.Context, client *control.Client, args []string) error {
	status, err := client.Status(ctx)
	if len(args) > 0 {
		status, err = client.SetMode(ctx, control.Mode(args[0]))
	}
	if err != nil {
		return err
	}
	return show(c, control.ModeChange{Mode: status.Mode}, func() { c.say("%s", status.Mode) })
}
