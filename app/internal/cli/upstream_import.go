package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/offline"
)

func (c *cli) upstreamImportCommand() *cobra.Command {
	var yes, dryRun bool
	run := func(ctx context.Context, client *control.Client, args []string) error {
		// Where nobody can be asked, nothing is started.
		request := control.ServerImport{
			App:      args[0],
			Names:    args[1:],
			DryRun:   dryRun,
			Disabled: !yes && !isTerminal(c.stdin),
		}
		if !yes && !dryRun && !request.Disabled {
			if err := c.confirmImport(ctx, client, request); err != nil {
				return err
			}
		}
		imported, err := client.ImportServers(ctx, request, appEnv()...)
		if err != nil {
			return err
		}
		return show(c, imported, func() { c.sayImported(request, imported) })
	}
	cmd := c.stateCommand("import CLIENT [NAME…]", "Bring an AI client's servers over, in quarantine",
		cobra.MinimumNArgs(1), run)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "start them without asking")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list them")
	cmd.ValidArgs = offline.AppIDs()
	return cmd
}

func (c *cli) confirmImport(ctx context.Context, client *control.Client, request control.ServerImport) error {
	request.DryRun = true
	found, err := client.ImportServers(ctx, request, appEnv()...)
	found = slices.DeleteFunc(found, func(server control.ImportedServer) bool { return server.Skipped != "" })
	for _, server := range found {
		sayLaunch(c.note, server.Name, server.Launch, server.Notes)
	}
	if len(found) > 0 && !c.confirm("Add these, and start them with Deskhand?") {
		return errDeclined
	}
	return err
}

func (c *cli) sayImported(request control.ServerImport, imported []control.ImportedServer) {
	var added int
	for _, server := range imported {
		if server.Skipped != "" {
			c.say("Skipped %s: %s", server.Name, server.Skipped)
			continue
		}
		added++
		sayLaunch(c.say, server.Name, server.Launch, server.Notes)
	}
	switch {
	case added == 0:
		c.say("There is nothing to bring over from %s.", request.App)
		return
	case request.DryRun:
		c.say("Nothing was changed.")
		return
	case request.Disabled:
		c.say("Added %d, disabled, since nobody could be asked. `deskhand upstream enable NAME` starts one.", added)
	default:
		c.say("Added %d, in quarantine. `deskhand upstream approve NAME` shows you the tools of one.", added)
	}
	c.say("The config of %s is unchanged. Take them out of it, or it will go on calling them past Deskhand.",
		request.App)
}
