package cli

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/offline"
)

const quitPatience = 30 * time.Second

func (c *cli) statusCommand() *cobra.Command {
	return c.live("status", "Show whether Deskhand is running, and its health", cobra.NoArgs,
		func(ctx context.Context, client *control.Client, _ []string) error {
			return c.showStatus(client.Status(ctx))
		})
}

func (c *cli) startCommand() *cobra.Command {
	return c.live("start", "Open the MCP port, launching the app if it is not running", cobra.NoArgs,
		func(ctx context.Context, client *control.Client, _ []string) error {
			if err := c.ensureRunning(ctx, client); err != nil {
				return err
			}
			return c.showStatus(client.Start(ctx))
		})
}

func (c *cli) restartCommand() *cobra.Command {
	return c.live("restart", "Stop, then start", cobra.NoArgs,
		func(ctx context.Context, client *control.Client, _ []string) error {
			return c.showStatus(client.Restart(ctx))
		})
}

func (c *cli) stopCommand() *cobra.Command {
	return c.ending("stop", "Deny what waits, cancel running calls and close the MCP port",
		func(ctx context.Context, client *control.Client) error { return c.showStatus(client.Stop(ctx)) })
}

func (c *cli) quitCommand() *cobra.Command {
	cmd := c.ending("quit", "End the program", func(ctx context.Context, client *control.Client) error {
		if err := client.Quit(ctx); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, quitPatience)
		defer cancel()
		if err := offline.AwaitRelease(ctx, c.home); err != nil {
			return fault.Errorf(fault.Timeout, "Deskhand was asked to quit, but is still running")
		}
		return c.done("Deskhand has quit.")
	})
	quit := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := quit(cmd, args); !errors.Is(err, control.ErrNotRunning) {
			return err
		}
		return c.done("Deskhand was not running.")
	}
	return cmd
}

// ending makes a command after which jobs go on, unless it is told to end them.
func (c *cli) ending(use, short string, end func(context.Context, *control.Client) error) *cobra.Command {
	var endJobs bool
	cmd := c.live(use, short, cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
		if endJobs {
			if _, err := client.CancelJobs(ctx); err != nil {
				return err
			}
		}
		jobs, err := client.Jobs(ctx)
		if err != nil {
			return err
		}
		for _, job := range jobs {
			if job.Status.Active() {
				c.note("This job goes on: %s (end it with `deskhand jobs cancel %s`, or all with --end-jobs)",
					job.Command, job.ID)
			}
		}
		return end(ctx, client)
	})
	cmd.Flags().BoolVar(&endJobs, "end-jobs", false, "cancel the jobs too, which otherwise go on")
	return cmd
}

func (c *cli) modeCommand() *cobra.Command {
	return c.stateful("mode [readonly|ask|auto|trust]", "Show or set how much agents may do unasked",
		cobra.MaximumNArgs(1),
		func(ctx context.Context, client *control.Client, args []string) error {
			status, err := client.Status(ctx)
			if len(args) > 0 {
				status, err = client.SetMode(ctx, control.Mode(args[0]))
			}
			if err != nil {
				return err
			}
			return show(c, control.ModeChange{Mode: status.Mode}, func() { c.say("%s", status.Mode) })
		})
}

func (c *cli) showStatus(status control.Status, err error) error {
	if err != nil {
		return err
	}
	return show(c, status, func() {
		rows := [][]string{
			{"State", string(status.State) + " (pid " + strconv.Itoa(status.PID) + ", version " + status.Version + ")"},
			{"Health", string(status.Health.Level) + ": " + status.Health.Summary},
		}
		for _, line := range []string{status.Health.Detail, status.Health.Action} {
			if line != "" {
				rows = append(rows, []string{"", line})
			}
		}
		rows = append(rows, []string{"MCP", status.MCPURL}, []string{"Mode", string(status.Mode)},
			[]string{"Profile", status.Profile})
		for _, workspace := range status.Workspaces {
			rows = append(rows, []string{"Workspace", workspace.Path})
		}
		if len(status.Workspaces) == 0 {
			rows = append(rows, []string{"Workspace", "none; open one with `deskhand workspace add DIR`"})
		}
		if status.WaitingApprovals > 0 {
			rows = append(rows, []string{
				"Waiting", strconv.Itoa(status.WaitingApprovals) + "; see `deskhand approvals list`",
			})
		}
		c.table(rows)
	})
}
