package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) grantsCommand() *cobra.Command {
	list := c.stateful("list", "List the grants in force",
		cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
			grants, err := client.Grants(ctx)
			if err != nil {
				return err
			}
			return showList(c, grants, "There are no grants.", "ID EXPIRES GRANT", func(g control.Grant) []string {
				return []string{g.ID, when(g.ExpiresAt, "never"), g.Description}
			})
		})
	revoke := c.stateful("revoke ID", "Drop a grant, so that its calls ask again", cobra.ExactArgs(1),
		func(ctx context.Context, client *control.Client, args []string) error {
			if err := client.RevokeGrant(ctx, args[0]); err != nil {
				return err
			}
			return c.done("Revoked %s.", args[0])
		})
	return group("grants", "See and drop what you allowed for an hour or for always", list, revoke)
}

func (c *cli) workspaceCommand() *cobra.Command {
	list := c.stateful("list", "List the workspaces",
		cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
			workspaces, err := client.Workspaces(ctx)
			if err != nil {
				return err
			}
			return showList(c, workspaces, "There are no workspaces. Open one with `deskhand workspace add DIR`.",
				"PATH ACCESS",
				func(w control.Workspace) []string {
					if w.ReadOnly {
						return []string{w.Path, "read-only"}
					}
					return []string{w.Path, "read and write"}
				})
		})

	var workspace control.Workspace
	add := c.stateful("add DIR", "Open a folder to agents",
		cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) (err error) {
			if workspace.Path, err = absolute(args[0]); err != nil {
				return err
			}
			if workspace, err = client.AddWorkspace(ctx, workspace); err != nil {
				return err
			}
			return show(c, workspace, func() { c.say("%s is a workspace.", workspace.Path) })
		})
	add.Flags().BoolVar(&workspace.ReadOnly, "read-only", false, "deny every change to its files")

	remove := c.stateful("remove DIR", "Close a folder to agents",
		cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
			path, err := absolute(args[0])
			if err != nil {
				return err
			}
			if err := client.RemoveWorkspace(ctx, path); err != nil {
				return err
			}
			return c.done("%s is no longer a workspace.", path)
		})
	return group("workspace", "Choose the folders that agents may work in", list, add, remove)
}
