package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/offline"
)

const quitTimeout = 30 * time.Second

func (c *cli) startCommand() *cobra.Command {
	return c.liveCommand("start", "Open the MCP port, launching the app if it is not running", cobra.NoArgs,
		c.startServer)
}

func (c *cli) startServer(ctx context.Context, client *control.Client, _ []string) error {
	if err := c.ensureRunning(ctx, client); err != nil {
		return err
	}
	return c.showStatus(client.Start(ctx))
}

func (c *cli) restartCommand() *cobra.Command {
	run := func(ctx context.Context, client *control.Client, _ []string) error {
		return c.showStatus(client.Restart(ctx))
	}
	return c.liveCommand("restart", "Stop, then start", cobra.NoArgs, run)
}

func (c *cli) stopCommand() *cobra.Command {
	stop := func(ctx context.Context, client *control.Client) error { return c.showStatus(client.Stop(ctx)) }
	return c.shutdownCommand("stop", "Deny what waits, cancel running calls and close the MCP port", stop)
}

func (c *cli) quitCommand() *cobra.Command {
	cmd := c.shutdownCommand("quit", "End the program", c.quit)
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := run(cmd, args); !errors.Is(err, control.ErrNotRunning) {
			return err
		}
		return c.done("Deskhand was not running.")
	}
	return cmd
}

func (c *cli) quit(ctx context.Context, client *control.Client) error {
	if err := client.Quit(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, quitTimeout)
	defer cancel()
	if err := offline.AwaitRelease(ctx, c.home); err != nil {
		return fault.Errorf(fault.Timeout, "Deskhand was asked to quit, but is still running")
	}
	return c.done("Deskhand has quit.")
}

// shutdownCommand makes stop or quit. Jobs go on after either, unless --end-jobs is given.
func (c *cli) shutdownCommand(use, short string, end func(context.Context, *control.Client) error) *cobra.Command {
	var endJobs bool
	cmd := c.liveCommand(use, short, cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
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
