package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) autostartCommand() *cobra.Command {
	command := func(verb, short string, on *bool) *cobra.Command {
		run := func(ctx context.Context, client *control.Client, _ []string) error {
			settings, err := client.ChangeSettings(ctx, control.SettingsChange{StartAtLogin: on})
			if err != nil {
				return err
			}
			result := struct {
				StartAtLogin bool `json:"start_at_login"`
			}{settings.StartAtLogin}
			return show(c, result, func() {
				if settings.StartAtLogin {
					c.say("Deskhand starts when you log in, and then again after a crash.")
				} else {
					c.say("Deskhand does not start when you log in.")
				}
			})
		}
		return c.stateCommand(verb, short, cobra.NoArgs, run)
	}
	return group("autostart", "Start Deskhand at login, and again after a crash",
		command("status", "Say whether it starts at login", nil),
		command("on", "Start it at login", new(true)),
		command("off", "Do not start it at login", new(false)),
		c.keeperCommand())
}

func (c *cli) keeperCommand() *cobra.Command {
	var home string
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the app, and start it again if it crashes; this is what runs at login",
		Args:  withUsage(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var env []string
			if home != "" {
				env = append(env, "DESKHAND_HOME="+home)
			}
			return c.program.KeepRunning(cmd.Context(), c.home, env)
		},
	}
	cmd.Flags().StringVar(&home, "home", "", "the state `folder`, in place of DESKHAND_HOME")
	return cmd
}
