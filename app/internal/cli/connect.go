package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/offline"
)

func (c *cli) connectCommand() *cobra.Command {
	var onlyPrint, remove bool
	run := func(ctx context.Context, client *control.Client, args []string) error {
		switch {
		case len(args) == 0 && (onlyPrint || remove):
			return fault.Errorf(fault.InvalidArgument, "name a client").WithHint("`deskhand connect` lists them.")
		case len(args) == 0:
			return c.listApps(ctx, client)
		case onlyPrint:
			return c.showAppEntry(ctx, client, args[0])
		case remove:
			return c.showAppChange(client.Disconnect(ctx, args[0], appEnv()...))
		}
		return c.showAppChange(client.Connect(ctx, args[0], appEnv()...))
	}
	cmd := c.stateCommand("connect [CLIENT]", "Add Deskhand to an AI client's config, or list the clients",
		cobra.MaximumNArgs(1),
		run)
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "only show the entry; change nothing")
	cmd.Flags().BoolVar(&remove, "remove", false, "take the entry out, and revoke the client's token")
	cmd.MarkFlagsMutuallyExclusive("print", "remove")
	cmd.ValidArgs = offline.AppIDs()
	return cmd
}

// appEnv is sent to the server, so that it edits the configs that an AI app started from this
// terminal would read.
func appEnv() (env []string) {
	for _, name := range control.AppVariables {
		value := os.Getenv(name)
		if value != "" {
			value, _ = absolutePath(value) // it fails only without a working folder
		}
		env = append(env, name+"="+value)
	}
	return env
}

func (c *cli) listApps(ctx context.Context, client *control.Client) error {
	apps, err := client.Apps(ctx, appEnv()...)
	if err != nil {
		return err
	}
	defer func() {
		for _, app := range apps {
			if app.Problem != "" {
				c.note("%s: %s", app.ID, app.Problem)
			}
		}
	}()
	return showList(c, apps, "", "CLIENT STATE SEEN CONFIG", func(app control.App) []string {
		state := string(app.Connection)
		if app.Connection == control.NotConnected {
			state = "not installed"
			if app.Installed {
				state = "not connected"
			}
		}
		return []string{app.ID, state, formatTime(app.LastSeen, "never"), app.ConfigPath}
	})
}

func (c *cli) showAppEntry(ctx context.Context, client *control.Client, id string) error {
	entry, err := client.AppEntry(ctx, id, appEnv()...)
	if err != nil {
		return err
	}
	return show(c, entry, func() {
		c.note("This belongs in %s. Where it needs a token, `deskhand token create --name %s` makes one.",
			entry.ConfigPath, id)
		c.sayLines("", entry.Text)
	})
}

func (c *cli) showAppChange(change control.AppChange, err error) error {
	if err != nil {
		return err
	}
	return show(c, change, func() {
		connected := change.Connection != control.NotConnected
		switch {
		case !change.Changed && connected:
			c.say("%s is already connected, in %s.", change.Name, change.ConfigPath)
			return
		case !change.Changed:
			c.say("%s has no entry for Deskhand in %s.", change.Name, change.ConfigPath)
			change.RestartNote = ""
		case connected:
			c.say("Connected %s, in %s.", change.Name, change.ConfigPath)
		default:
			c.say("Took Deskhand out of %s.", change.ConfigPath)
		}
		if change.Backup != "" {
			c.say("The file as it was is %s.", change.Backup)
		}
		for _, note := range append(change.Notes, change.RestartNote) {
			if note != "" {
				c.say("%s", note)
			}
		}
	})
}
