package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) grantsCommand() *cobra.Command {
	list := c.stateCommand("list", "List the grants in force", cobra.NoArgs, c.listGrants)
	revoke := c.stateCommand("revoke ID", "Drop a grant, so that its calls ask again", cobra.ExactArgs(1),
		c.revokeGrant)
	return group("grants", "See and drop what you allowed for an hour or for always", list, revoke)
}

func (c *cli) revokeGrant(ctx context.Context, client *control.Client, args []string) error {
	if err := client.RevokeGrant(ctx, args[0]); err != nil {
		return err
	}
	return c.done("Revoked %s.", args[0])
}

func (c *cli) listGrants(ctx context.Context, client *control.Client, _ []string) error {
	grants, err := client.Grants(ctx)
	if err != nil {
		return err
	}
	row := func(grant control.Grant) []string {
		return []string{grant.ID, formatTime(grant.ExpiresAt, "never"), grant.Description}
	}
	return showList(c, grants, "There are no grants.", "ID EXPIRES GRANT", row)
}
