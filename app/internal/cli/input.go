package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) inputCommand() *cobra.Command {
	type inputAction func(*control.Client, context.Context) (control.Input, error)
	command := func(use, short string, act inputAction) *cobra.Command {
		return c.liveCommand(use, short,
			cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
				input, err := act(client, ctx)
				if err != nil {
					return err
				}
				return show(c, input, func() { c.sayInput(input) })
			})
	}
	status := func(client *control.Client, ctx context.Context) (control.Input, error) {
		status, err := client.Status(ctx)
		return status.Input, err
	}
	return group("input", "See and stop what agents do with the mouse and keyboard",
		command("status", "Say who is driving", status),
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
