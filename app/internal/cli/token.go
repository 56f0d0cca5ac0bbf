package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) tokenCommand() *cobra.Command {
	list := c.stateCommand("list", "List the clients", cobra.NoArgs, c.listTokens)
	type tokenAction func(*control.Client, context.Context, string) (control.Token, error)
	named := func(verb, short string, act tokenAction) *cobra.Command {
		run := func(ctx context.Context, client *control.Client, args []string) error {
			return c.showToken(act(client, ctx, args[0]))
		}
		return c.stateCommand(verb+" NAME", short, cobra.ExactArgs(1), run)
	}
	return group("token", "Say which clients may connect, and what each may do", list, c.tokenCreateCommand(),
		named("show", "Show a client's limits", (*control.Client).Token),
		named("revoke", "Shut a client out and drop its grants", (*control.Client).RevokeToken),
		named("regenerate", "Give a client a new token; the old one stops working", (*control.Client).RegenerateToken),
	)
}

func (c *cli) listTokens(ctx context.Context, client *control.Client, _ []string) error {
	tokens, err := client.Tokens(ctx)
	if err != nil {
		return err
	}
	row := func(token control.Token) []string {
		return []string{
			token.Name, tokenState(token), commaList(token.Permissions, ""), formatTime(token.ExpiresAt, "never"),
		}
	}
	return showList(c, tokens, "There are no tokens. Make one with `deskhand token create --name NAME`.",
		"NAME STATE PERMISSIONS EXPIRES",
		row)
}

func (c *cli) tokenCreateCommand() *cobra.Command {
	var token control.Token
	var permissions []string
	var expires string
	run := func(ctx context.Context, client *control.Client, _ []string) (err error) {
		for _, permission := range permissions {
			token.Permissions = append(token.Permissions, control.Permission(strings.TrimSpace(permission)))
		}
		if expires != "" && expires != "never" {
			lifetime, err := control.ParseDuration(expires)
			if err != nil {
				return err
			}
			token.ExpiresAt = time.Now().Add(lifetime)
		}
		for i, dir := range token.Workspaces {
			if token.Workspaces[i], err = absolutePath(dir); err != nil {
				return err
			}
		}
		if token, err = client.CreateToken(ctx, token); err != nil {
			return err
		}
		c.noteClosedFolders(ctx, client, token.Workspaces)
		return c.showToken(token, nil)
	}
	cmd := c.stateCommand("create --name NAME", "Make a token for a client; it is shown once", cobra.NoArgs, run)
	flags := cmd.Flags()
	flags.StringVar(&token.Name, "name", "", "the client's name, as pop-ups and the activity record show it")
	flags.StringSliceVar(&permissions, "permissions", nil, "any of read, write and destructive (default all)")
	flags.StringVar((*string)(&token.MaxMode), "max-mode", "", "the highest mode that holds for it")
	flags.StringVar(&token.Profile, "profile", "", "the tools that it is shown and may use")
	flags.StringArrayVar(&token.Workspaces, "workspace", nil, "keep it inside this `folder` (repeatable)")
	flags.StringSliceVar(&token.Servers, "servers", nil, "the upstream servers that it may use (default all)")
	flags.StringVar(&expires, "expires", "", "how long it lasts, such as 12h or 30d (default for ever)")
	_ = cmd.MarkFlagRequired("name") // the flag is declared just above
	return cmd
}

// noteClosedFolders warns of the folders that are in no workspace, since a token's folders only
// narrow its access.
func (c *cli) noteClosedFolders(ctx context.Context, client *control.Client, dirs []string) {
	open, _ := client.Workspaces(ctx) // it is only a note
	for _, dir := range dirs {
		overlaps := func(w control.Workspace) bool {
			return strings.HasPrefix(dir, w.Path) || strings.HasPrefix(w.Path, dir)
		}
		if !slices.ContainsFunc(open, overlaps) {
			c.note("%s is not a workspace, so calls there will ask. Open it with `deskhand workspace add`.", dir)
		}
	}
}

func (c *cli) showToken(token control.Token, err error) error {
	if err != nil {
		return err
	}
	return show(c, token, func() {
		c.table([][]string{
			{"Name", token.Name},
			{"State", tokenState(token)},
			{"Permissions", commaList(token.Permissions, "")},
			{"Highest mode", cmp.Or(string(token.MaxMode), "any")},
			{"Profile", cmp.Or(token.Profile, "the server's")},
			{"Folders", commaList(token.Workspaces, "any")},
			{"Expires", formatTime(token.ExpiresAt, "never")},
		})
		if token.Secret != "" {
			c.say("")
			c.say("%s", token.Secret)
			c.note("Copy it now: it is not shown again. Clients send it as `Authorization: Bearer TOKEN`.")
		}
	})
}

func tokenState(token control.Token) string {
	switch {
	case !token.RevokedAt.IsZero():
		return "revoked"
	case !token.ExpiresAt.IsZero() && token.ExpiresAt.Before(time.Now()):
		return "expired"
	}
	return "active"
}
