package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) noticesCommand() *cobra.Command {
	undo := func(ctx context.Context, client *control.Client, args []string) error {
		undone, err := client.UndoNotice(ctx, args[0])
		if err != nil {
			return err
		}
		return c.showUndone(undone)
	}
	dismiss := func(ctx context.Context, client *control.Client, args []string) error {
		if err := client.DismissNotice(ctx, args[0]); err != nil {
			return err
		}
		return c.done("Dismissed %s.", args[0])
	}
	return group("notices", "Review the files that sandboxed commands deleted unasked",
		c.stateCommand("list", "List each client's commands, with their files", cobra.NoArgs, c.listNotices),
		c.stateCommand("undo ID", "Put the files back", cobra.ExactArgs(1), undo),
		c.stateCommand("dismiss ID", "Leave the files deleted", cobra.ExactArgs(1), dismiss),
	)
}

func (c *cli) listNotices(ctx context.Context, client *control.Client, _ []string) error {
	notices, err := client.Notices(ctx)
	if err != nil {
		return err
	}
	return show(c, notices, func() {
		for _, notice := range notices {
			c.say("%s  These files were deleted while commands of %s ran:", notice.ID, notice.Client)
			for _, command := range notice.Commands {
				c.say("    %s  in %s: %s", formatTime(command.EndedAt, ""), command.Dir, command.Command)
				for _, line := range command.Lines() {
					c.say("        %s", line)
				}
			}
		}
		if len(notices) == 0 {
			c.say("There are no notices.")
		} else {
			c.note("Answer one with `deskhand notices undo|dismiss ID`.")
		}
	})
}
