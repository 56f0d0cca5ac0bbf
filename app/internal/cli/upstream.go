package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) upstreamCommand() *cobra.Command {
	type serverAction func(*control.Client, context.Context, string) (control.Server, error)
	named := func(verb, short string, do serverAction) *cobra.Command {
		run := func(ctx context.Context, client *control.Client, args []string) error {
			return c.showServer(do(client, ctx, args[0]))
		}
		return c.stateCommand(verb+" NAME", short, cobra.ExactArgs(1), run)
	}
	restart := c.liveCommand("restart NAME", "End a server's connection, and connect afresh",
		cobra.ExactArgs(1), c.restartServer)
	remove := c.stateCommand("remove NAME", "End a server, and drop its approvals and secrets",
		cobra.ExactArgs(1), c.removeServer)
	return group("upstream", "Put your other MCP servers behind Deskhand",
		c.stateCommand("list", "List the servers and how they stand", cobra.NoArgs, c.listServers),
		c.upstreamAddCommand(),
		c.upstreamImportCommand(),
		remove,
		named("enable", "Let a server run", (*control.Client).EnableServer),
		named("disable", "End a server and hide its tools", (*control.Client).DisableServer),
		restart,
		c.upstreamLogsCommand(),
		c.upstreamLoginCommand(),
		named("logout", "Forget the login to a server", (*control.Client).Logout),
		c.upstreamInspectCommand(),
		c.upstreamApproveCommand(),
		named("quarantine", "Take back the approval of all of a server's tools", (*control.Client).QuarantineServer),
	)
}

func (c *cli) removeServer(ctx context.Context, client *control.Client, args []string) error {
	if err := client.RemoveServer(ctx, args[0]); err != nil {
		return err
	}
	return c.done("Removed %s.", args[0])
}

func (c *cli) restartServer(ctx context.Context, client *control.Client, args []string) error {
	return c.showServer(client.RestartServer(ctx, args[0]))
}

func (c *cli) listServers(ctx context.Context, client *control.Client, _ []string) error {
	servers, err := client.Servers(ctx)
	if err != nil {
		return err
	}
	return showList(c, servers, "There are no servers. `deskhand upstream import CLIENT` brings a client's over.",
		"NAME KIND STATE TOOLS HELD HEALTH", serverRow)
}

func serverRow(server control.Server) []string {
	return []string{
		server.Name, string(server.Kind), string(server.State), fmt.Sprint(server.Tools), fmt.Sprint(server.HeldTools),
		strings.TrimSuffix(server.Health.Summary+": "+server.Health.Detail, ": "),
	}
}

func (c *cli) showServer(server control.Server, err error) error {
	if err != nil {
		return err
	}
	return show(c, server, func() { c.sayServer(server) })
}

func (c *cli) sayServer(server control.Server) {
	c.say("%s (%s): %s. Tools: %d in use, %d held back.",
		server.Name, server.State, server.Health.Summary, server.Tools, server.HeldTools)
	for _, line := range []string{server.Health.Detail, server.Health.Action} {
		if line != "" {
			c.say("%s", line)
		}
	}
}

func (c *cli) upstreamLogsCommand() *cobra.Command {
	var count int
	run := func(ctx context.Context, client *control.Client, args []string) error {
		lines, err := client.ServerLog(ctx, args[0], count)
		if err != nil {
			return err
		}
		return show(c, lines, func() { c.sayLines("", strings.Join(lines, "\n")) })
	}
	cmd := c.stateCommand("logs NAME", "Show the end of a server's log", cobra.ExactArgs(1), run)
	cmd.Flags().IntVarP(&count, "lines", "n", 100, "how many lines")
	return cmd
}

func (c *cli) upstreamLoginCommand() *cobra.Command {
	var noBrowser bool
	run := func(ctx context.Context, client *control.Client, args []string) error {
		login, err := client.BeginLogin(ctx, args[0])
		if err != nil {
			return err
		}
		c.note("Log in at %s", login.URL)
		if !noBrowser {
			browser.Stdout = c.stderr
			// An opener may not return until the browser ends. If it fails, the address is shown above.
			go func() { _ = browser.OpenURL(login.URL) }()
		}
		return c.showServer(client.AwaitLogin(ctx, args[0]))
	}
	cmd := c.stateCommand("login NAME", "Log in to a server with OAuth, in your browser", cobra.ExactArgs(1), run)
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	return cmd
}
