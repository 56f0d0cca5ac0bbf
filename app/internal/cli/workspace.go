package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) workspaceCommand() *cobra.Command {
	list := c.stateCommand("list", "List the workspaces", cobra.NoArgs, c.listWorkspaces)

	var workspace control.Workspace
	addWorkspace := func(ctx context.Context, client *control.Client, args []string) (err error) {
		if workspace.Path, err = absolutePath(args[0]); err != nil {
			return err
		}
		if workspace, err = client.AddWorkspace(ctx, workspace); err != nil {
			return err
		}
		return show(c, workspace, func() { c.say("%s is a workspace.", workspace.Path) })
	}
	add := c.stateCommand("add DIR", "Open a folder to agents", cobra.ExactArgs(1), addWorkspace)
	add.Flags().BoolVar(&workspace.ReadOnly, "read-only", false, "deny every change to its files")

	remove := c.stateCommand("remove DIR", "Close a folder to agents", cobra.ExactArgs(1), c.removeWorkspace)
	return group("workspace", "Choose the folders that agents may work in", list, add, remove)
}

func (c *cli) listWorkspaces(ctx context.Context, client *control.Client, _ []string) error {
	workspaces, err := client.Workspaces(ctx)
	if err != nil {
		return err
	}
	row := func(workspace control.Workspace) []string {
		if workspace.ReadOnly {
			return []string{workspace.Path, "read-only"}
		}
		return []string{workspace.Path, "read and write"}
	}
	return showList(c, workspaces, "There are no workspaces. Open one with `deskhand workspace add DIR`.",
		"PATH ACCESS",
		row)
}

func (c *cli) removeWorkspace(ctx context.Context, client *control.Client, args []string) error {
	path, err := absolutePath(args[0])
	if err != nil {
		return err
	}
	if err := client.RemoveWorkspace(ctx, path); err != nil {
		return err
	}
	return c.done("%s is no longer a workspace.", path)
}
