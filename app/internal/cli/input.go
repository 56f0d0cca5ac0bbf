package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) inputCommand() *cobra.Command {
	command := func(
		use, short string,
		act func(*control.Client, context.Context) (control.Input, error),
	) *cobra.Command {
		return c.live(use, short, cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
			input, err := act(client, ctx)
			if err != nil {
				return err
			}
			return show(c, input, func() { c.sayInput(input) })
		})
	}
	return group("input", "See and stop what agents do with the mouse and keyboard",
		command("status", "Say who is driving",
			func(client *control.Client, ctx context.Context) (control.Input, error) {
				status, err := client.Status(ctx)
				return status.Input, err
			}),
		command("stop", "Stop all input, and deny what is waiting", (*control.Client).StopInput),
		command("resume", "Let agents send input again", (*control.Client).ResumeInput),
	)
}

func (c *cli) sayInput(input control.Input) {
	switch {
	case input.Stopped:
		c.say("Input is stopped. `deskhand input resume` allows it again.")
		return
	case input.Driver != "":
		c.say("%s is driving %s.", input.Driver, input.App)
	default:
		c.say("No agent is driving.")
	}
	if input.Hotkey != "" {
		c.say("%s stops all input.", input.Hotkey)
	}
}
