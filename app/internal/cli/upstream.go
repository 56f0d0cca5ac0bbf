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
	act := func(
		verb, short string,
		do func(*control.Client, context.Context, string) (control.Server, error),
	) *cobra.Command {
		return c.stateful(verb+" NAME", short,
			cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
				return c.showServer(do(client, ctx, args[0]))
			})
	}
	restart := c.live("restart NAME", "End a server's connection, and connect afresh",
		cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
			return c.showServer(client.RestartServer(ctx, args[0]))
		})
	remove := c.stateful("remove NAME", "End a server, and drop its approvals and secrets",
		cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
			if err := client.RemoveServer(ctx, args[0]); err != nil {
				return err
			}
			return c.done("Removed %s.", args[0])
		})
	return group("upstream", "Put your other MCP servers behind Deskhand",
		c.stateful("list", "List the servers and how they stand", cobra.NoArgs, c.listServers),
		c.upstreamAddCommand(), c.upstreamImportCommand(), remove,
		act("enable", "Let a server run", (*control.Client).EnableServer),
		act("disable", "End a server and hide its tools", (*control.Client).DisableServer),
		restart, c.upstreamLogsCommand(), c.upstreamLoginCommand(),
		act("logout", "Forget the login to a server", (*control.Client).Logout),
		c.upstreamInspectCommand(), c.upstreamApproveCommand(),
		act("quarantine", "Take back the approval of all of a server's tools", (*control.Client).QuarantineServer),
	)
}

func (c *cli) listServers(ctx context.Context, client *control.Client, _ []string) error {
	servers, err := client.Servers(ctx)
	if err != nil {
		return err
	}
	return showList(c, servers, "There are no servers. `deskhand upstream import CLIENT` brings a client's over.",
		"NAME KIND STATE TOOLS HELD HEALTH", func(s control.Server) []string {
			return []string{
				s.Name, string(s.Kind), string(s.State), fmt.Sprint(s.Tools), fmt.Sprint(s.HeldTools),
				strings.TrimSuffix(s.Health.Summary+": "+s.Health.Detail, ": "),
			}
		})
}

func (c *cli) showServer(s control.Server, err error) error {
	if err != nil {
		return err
	}
	return show(c, s, func() { c.sayServer(s) })
}

func (c *cli) sayServer(s control.Server) {
	c.say("%s (%s): %s. Tools: %d in use, %d held back.", s.Name, s.State, s.Health.Summary, s.Tools, s.HeldTools)
	for _, line := range []string{s.Health.Detail, s.Health.Action} {
		if line != "" {
			c.say("%s", line)
		}
	}
}

func (c *cli) upstreamLogsCommand() *cobra.Command {
	var count int
	cmd := c.stateful("logs NAME", "Show the end of a server's log",
		cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
			lines, err := client.ServerLog(ctx, args[0], count)
			if err != nil {
				return err
			}
			return show(c, lines, func() { c.sayLines("", strings.Join(lines, "\n")) })
		})
	cmd.Flags().IntVarP(&count, "lines", "n", 100, "how many lines")
	return cmd
}

func (c *cli) upstreamLoginCommand() *cobra.Command {
	var noBrowser bool
	cmd := c.stateful("login NAME", "Log in to a server with OAuth, in your browser",
		cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
			login, err := client.BeginLogin(ctx, args[0])
			if err != nil {
				return err
			}
			c.note("Log in at %s", login.URL)
			if !noBrowser {
				browser.Stdout = c.stderr
				go browser.OpenURL(login.URL) //nolint:errcheck // the address is shown, and an opener may not return until the browser ends
			}
			return c.showServer(client.AwaitLogin(ctx, args[0]))
		})
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	return cmd
}
