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
	var onlyPrint bool
	run := func(ctx context.Context, client *control.Client, _ []string) error {
		link, err := client.PanelLink(ctx)
		if err != nil {
			return err
		}
		return show(c, link, func() {
			c.say("%s", link.URL)
			c.note("The link works once, and for five minutes.")
			noDisplay := runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == ""
			if onlyPrint || noDisplay || !isTerminal(c.stdout) {
				return
			}
			if err := browser.OpenURL(link.URL); err != nil {
				c.note("No browser could be started (%v), so open it yourself.", err)
			}
		})
	}
	cmd := c.liveCommand("panel", "Open the web panel in your browser", cobra.NoArgs, run)
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "only print the link")

	cmd.AddCommand(c.panelKeyCommand())
	return cmd
}

func (c *cli) panelKeyCommand() *cobra.Command {
	var revoke bool
	run := func(ctx context.Context, client *control.Client, _ []string) error {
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
	}
	cmd := c.stateCommand("key", "Make the key of the API on the panel port; it is shown once", cobra.NoArgs, run)
	cmd.Flags().BoolVar(&revoke, "revoke", false, "end the key and sign every browser out")
	return cmd
}
