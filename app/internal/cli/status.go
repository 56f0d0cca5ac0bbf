package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) statusCommand() *cobra.Command {
	run := func(ctx context.Context, client *control.Client, _ []string) error {
		return c.showStatus(client.Status(ctx))
	}
	return c.liveCommand("status", "Show whether Deskhand is running, and its health", cobra.NoArgs, run)
}

func (c *cli) showStatus(status control.Status, err error) error {
	if err != nil {
		return err
	}
	return show(c, status, func() {
		rows := [][]string{
			{"State", fmt.Sprintf("%s (pid %d, version %s)", status.State, status.PID, status.Version)},
			{"Health", string(status.Health.Level) + ": " + status.Health.Summary},
		}
		for _, line := range []string{status.Health.Detail, status.Health.Action} {
			if line != "" {
				rows = append(rows, []string{"", line})
			}
		}
		rows = append(rows,
			[]string{"MCP", status.MCPURL},
			[]string{"Mode", string(status.Mode)},
			[]string{"Profile", status.Profile},
		)
		for _, workspace := range status.Workspaces {
			rows = append(rows, []string{"Workspace", workspace.Path})
		}
		if len(status.Workspaces) == 0 {
			rows = append(rows, []string{"Workspace", "none; open one with `deskhand workspace add DIR`"})
		}
		if status.WaitingApprovals > 0 {
			waiting := strconv.Itoa(status.WaitingApprovals) + "; see `deskhand approvals list`"
			rows = append(rows, []string{"Waiting", waiting})
		}
		if status.Notices > 0 {
			rows = append(rows, []string{"Notices", "files were deleted unasked; see `deskhand notices`"})
		}
		c.table(rows)
	})
}
