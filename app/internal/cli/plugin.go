package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func (c *cli) pluginCommand() *cobra.Command {
	return group("plugin", "Install local servers that reach only what they declare",
		c.stateCommand("list", "List the plugins", cobra.NoArgs, c.listPlugins),
		c.pluginInstallCommand(),
		c.stateCommand("show NAME", "Show what a plugin runs, and what it may reach",
			cobra.ExactArgs(1), c.showNamedPlugin),
		c.stateCommand("unconfined NAME on|off",
			"Say whether a plugin may run, with all your rights, where it cannot be confined", cobra.ExactArgs(2),
			c.setUnconfined),
		c.stateCommand("remove NAME", "Delete a plugin with its data", cobra.ExactArgs(1), c.removePlugin),
	)
}

func (c *cli) removePlugin(ctx context.Context, client *control.Client, args []string) error {
	if err := client.RemovePlugin(ctx, args[0]); err != nil {
		return err
	}
	return c.done("Removed %s, with its data.", args[0])
}

func (c *cli) setUnconfined(ctx context.Context, client *control.Client, args []string) error {
	if args[1] != "on" && args[1] != "off" {
		return fault.Errorf(fault.InvalidArgument, "say on or off, not %q", args[1])
	}
	change := control.PluginChange{Unconfined: args[1] == "on"}
	return c.showPlugin(client.ChangePlugin(ctx, args[0], change))
}

func (c *cli) showNamedPlugin(ctx context.Context, client *control.Client, args []string) error {
	plugins, err := client.Plugins(ctx)
	index := slices.IndexFunc(plugins, func(plugin control.Plugin) bool { return plugin.Name == args[0] })
	if index >= 0 {
		return c.showPlugin(plugins[index], nil)
	}
	if err == nil {
		err = fault.Errorf(fault.NotFound, "there is no plugin %q", args[0])
	}
	return err
}

func (c *cli) listPlugins(ctx context.Context, client *control.Client, _ []string) error {
	plugins, err := client.Plugins(ctx)
	if err != nil {
		return err
	}
	return showList(c, plugins, "There are no plugins. `deskhand plugin install DIR` installs one.",
		"NAME VERSION RUNS SHA256 COMMAND", pluginRow)
}

func pluginRow(plugin control.Plugin) []string {
	runs := "confined"
	if plugin.WhyNotConfined != "" {
		runs = "never"
		if plugin.Unconfined {
			runs = "unconfined"
		}
	}
	return []string{plugin.Name, plugin.Version, runs, plugin.SHA256[:12], plugin.Launch}
}

func (c *cli) pluginInstallCommand() *cobra.Command {
	var request control.PluginInstall
	var yes bool
	run := func(ctx context.Context, client *control.Client, args []string) (err error) {
		if request.Dir, err = absolutePath(args[0]); err != nil {
			return err
		}
		trial := request
		trial.DryRun = true
		shown, err := client.InstallPlugin(ctx, trial)
		if err != nil || request.DryRun {
			return c.showPlugin(shown, err)
		}
		if shown.Replaces && !request.Replace {
			return fault.Errorf(fault.AlreadyExists, "the plugin %s is installed already", shown.Name).
				WithHint("--replace upgrades it, and keeps its data.")
		}
		sayPlugin(c.note, shown)
		if !yes && isTerminal(c.stdin) && !c.confirm("Install it?") {
			return errDeclined
		}
		request.SHA256 = shown.SHA256
		installed, err := client.InstallPlugin(ctx, request)
		if err != nil {
			return err
		}
		return show(c, installed, func() {
			c.say("Installed. See and approve its tools with `deskhand upstream approve %s`.", installed.Name)
		})
	}
	cmd := c.stateCommand("install DIR", "Check, copy and fingerprint a plugin, which starts in quarantine",
		cobra.ExactArgs(1),
		run)
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only check it, and show what it asks for")
	cmd.Flags().BoolVar(&request.Replace, "replace", false, "replace a plugin of its name, and keep the data")
	cmd.Flags().BoolVar(&request.Unconfined, "unconfined", false,
		"let it run with all your rights where it cannot be confined")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (c *cli) showPlugin(plugin control.Plugin, err error) error {
	if err != nil {
		return err
	}
	return show(c, plugin, func() { sayPlugin(c.say, plugin) })
}

func sayPlugin(say func(string, ...any), plugin control.Plugin) {
	notes := append(slices.Clone(plugin.Notes),
		fmt.Sprintf("Files: %d, of %s. SHA-256 %s",
			plugin.Files, humanize.IBytes(uint64(plugin.SizeBytes)), plugin.SHA256))
	if plugin.Version+plugin.Description != "" {
		notes = append(notes, fmt.Sprintf("It says of itself: %.20s %.300s", plugin.Version, plugin.Description))
	}
	sayLaunch(say, plugin.Name, plugin.Launch, notes)
	switch {
	case plugin.WhyNotConfined != "" && plugin.Unconfined:
		say("It runs with all your rights, since %s.", plugin.WhyNotConfined)
	case plugin.WhyNotConfined != "":
		say("It will not run, since %s. `deskhand plugin unconfined %s on` lets it run with all your rights.",
			plugin.WhyNotConfined, plugin.Name)
	}
}
