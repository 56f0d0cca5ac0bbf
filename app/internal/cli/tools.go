package cli

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func (c *cli) toolsCommand() *cobra.Command {
	return c.stateCommand("tools [NAME]", "List the tools, or show one with its arguments", cobra.MaximumNArgs(1),
		c.showTools)
}

func (c *cli) showTools(ctx context.Context, client *control.Client, args []string) error {
	tools, err := client.Tools(ctx)
	if err != nil {
		return err
	}
	if len(args) == 0 || args[0] == "list" {
		row := func(tool control.Tool) []string {
			first, _, _ := strings.Cut(tool.Description, ". ")
			return []string{tool.Name, tool.Domain, string(tool.Risk), strings.TrimSuffix(first, ".")}
		}
		return showList(c, tools, "", "NAME DOMAIN RISK DESCRIPTION", row)
	}
	i := slices.IndexFunc(tools, func(tool control.Tool) bool { return tool.Name == args[0] })
	if i < 0 {
		return fault.Errorf(fault.NotFound, "there is no tool %q", args[0]).
			WithHint("`deskhand tools` lists them.")
	}
	schema, err := json.MarshalIndent(tools[i].InputSchema, "", "  ")
	if err != nil {
		return err
	}
	return show(c, tools[i], func() { c.sayLines("", tools[i].Description+"\n"+string(schema)) })
}
