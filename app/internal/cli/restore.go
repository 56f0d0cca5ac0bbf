package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/offline"
)

func (c *cli) restoreCommand() *cobra.Command {
	var dryRun, yes bool
	run := func(ctx context.Context, client *control.Client, _ []string) error {
		offer := offline.DatabaseCopy(c.home)
		if offer == nil {
			return offline.RequestRestore(c.home) // which says that there is none
		}
		if dryRun {
			return show(c, offer, func() { c.say("%s", offer.Loses) })
		}
		c.note("%s", offer.Loses)
		if !yes && isTerminal(c.stdin) && !c.confirm("Go on?") {
			return fault.Errorf(fault.Cancelled, "nothing was restored")
		}
		if err := c.restore(ctx, client); err != nil {
			return err
		}
		return c.done("Restored the copy of %s. The database that it replaced is kept beside it.",
			formatTime(offer.Taken, ""))
	}
	cmd := c.liveCommand("restore", "Go back to the last good copy of the database", cobra.NoArgs, run)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say what a restore would lose")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (c *cli) restore(ctx context.Context, client *control.Client) error {
	before, err := client.Status(ctx)
	if errors.Is(err, control.ErrNotRunning) {
		return c.restoreStopped(ctx)
	}
	if err != nil {
		return err
	}
	if err := client.Restore(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, launchTimeout)
	defer cancel()
	for ticks := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-ticks {
		if now, err := client.Status(ctx); err == nil && now.StartedAt.After(before.StartedAt) {
			return nil
		}
	}
	return fault.Errorf(fault.Timeout, "Deskhand has not come back from the restore").
		WithHint("Look in %s.", offline.LogDir(c.home))
}

func (c *cli) restoreStopped(ctx context.Context) error {
	restored, err := server.New(ctx, c.home, server.Options{Version: c.program.Version, Private: true, Restore: true})
	if err != nil {
		return err
	}
	return restored.Close()
}
