package cli

import (
	"context"
	"os"
	"runtime"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) panelCommand() *cobra.Command {
	var onlyPrint, revoke bool
	cmd := c.live("panel", "Open the web panel in your browser",
		cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
			link, err := client.PanelLink(ctx)
			if err != nil {
				return err
			}
			return show(c, link, func() {
				c.say("%s", link.URL)
				c.note("The link works once, and for five minutes.")
				if onlyPrint || !isTerminal(c.stdout) ||
					runtime.GOOS == "linux" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
					return
				}
				if err := browser.OpenURL(link.URL); err != nil {
					c.note("No browser could be started (%v), so open it yourself.", err)
				}
			})
		})
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "only print the link")

	key := c.stateful("key", "Make the key of the API on the panel port; it is shown once",
		cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
			if revoke {
				if err := client.RevokePanelKey(ctx); err != nil {
					return err
				}
				return c.done("There is no control key now, and every browser is signed out.")
			}
			made, err := client.NewPanelKey(ctx)
			if err != nil {
				return err
			}
			return show(c, made, func() {
				c.say("%s", made.Key)
				c.note("Send it as %s. It can answer for you, so keep it from agents. Any earlier key no longer works.",
					control.KeyHeader)
			})
		})
	key.Flags().BoolVar(&revoke, "revoke", false, "end the key and sign every browser out")
	cmd.AddCommand(key)
	return cmd
}
