package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// toolsOf asks a server for its tools, and picks those that are named, if any are.
func toolsOf(ctx context.Context, client *control.Client, server string, names []string) ([]control.ServerTool, error) {
	tools, err := client.ServerTools(ctx, server, true)
	if err != nil || len(names) == 0 {
		return tools, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(tools, func(tool control.ServerTool) bool { return tool.Name == name }) {
			return nil, fault.Errorf(fault.NotFound, "%s has no tool %q", server, name).
				WithHint("`deskhand upstream inspect %s` lists them.", server)
		}
	}
	return slices.DeleteFunc(tools, func(tool control.ServerTool) bool {
		return !slices.Contains(names, tool.Name)
	}), nil
}

func sayTool(say func(string, ...any), tool control.ServerTool) {
	risk := "asks before it runs"
	if tool.Risk == control.Read {
		risk = "says that it only reads, so it runs without asking"
	}
	say("%s:%s is %s; it %s. SHA-256 %.12s", tool.Server, tool.Name, tool.State, risk, tool.SHA256)
	for _, flag := range tool.Flags {
		say("  WARNING: %s", flag)
	}
	text := tool.Description
	if tool.Diff != "" {
		_, text, _ = strings.Cut(tool.Diff, "\n@@")
		_, text, _ = strings.Cut(text, "\n")
	}
	for line := range strings.Lines(text) {
		say("  │ %s", strings.TrimSuffix(line, "\n"))
	}
}

func (c *cli) upstreamInspectCommand() *cobra.Command {
	return c.stateCommand("inspect NAME [TOOL…]", "Show a server's tools, and how they differ from what you approved",
		cobra.MinimumNArgs(1),
		c.inspectServer)
}

func (c *cli) inspectServer(ctx context.Context, client *control.Client, args []string) error {
	tools, err := toolsOf(ctx, client, args[0], args[1:])
	if err != nil {
		return err
	}
	server, err := client.Server(ctx, args[0])
	if err != nil {
		return err
	}
	return show(c, tools, func() {
		sayLaunch(c.say, server.Name, server.Launch, server.Notes)
		for _, tool := range tools {
			sayTool(c.say, tool)
		}
		c.sayServer(server)
	})
}

func (c *cli) upstreamApproveCommand() *cobra.Command {
	var yes bool
	run := func(ctx context.Context, client *control.Client, args []string) error {
		tools, err := toolsOf(ctx, client, args[0], args[1:])
		if err != nil {
			return err
		}
		var shown []control.ServerTool
		var flagged []string
		for _, tool := range tools {
			if tool.State == control.ToolApproved {
				continue
			}
			sayTool(c.note, tool)
			if len(tool.Flags) > 0 && len(args) == 1 {
				flagged = append(flagged, tool.Name)
			} else {
				shown = append(shown, tool)
			}
		}
		if len(flagged) > 0 {
			c.note("Flagged, and left held back: %s. To approve one all the same, name it after the server.",
				strings.Join(flagged, ", "))
		}
		mustAsk := len(shown) > 0 && !yes && isTerminal(c.stdin)
		if mustAsk && !c.confirm(fmt.Sprintf("Approve %d of these?", len(shown))) {
			return errDeclined
		}
		return c.showServer(client.ApproveTools(ctx, args[0], shown))
	}
	cmd := c.stateCommand("approve NAME [TOOL…]",
		"Show the tools that are held back, and let agents use them; a flagged one must be named",
		cobra.MinimumNArgs(1),
		run)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}
