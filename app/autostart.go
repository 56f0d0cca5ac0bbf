package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/offline"
)

func (c *cli) autostartCommand() *cobra.Command {
	command := func(verb, short string, on *bool) *cobra.Command {
		return c.stateful(verb, short,
			cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
				settings, err := client.ChangeSettings(ctx, control.SettingsChange{StartAtLogin: on})
				if err != nil {
					return err
				}
				return show(c, struct {
					StartAtLogin bool `json:"start_at_login"`
				}{settings.StartAtLogin}, func() {
					if settings.StartAtLogin {
						c.say("Deskhand starts when you log in, and then again after a crash.")
					} else {
						c.say("Deskhand does not start when you log in.")
					}
				})
			})
	}
	return group("autostart", "Start Deskhand at login, and again after a crash",
		command("status", "Say whether it starts at login", nil),
		command("on", "Start it at login", new(true)),
		command("off", "Do not start it at login", new(false)),
		c.keeperCommand())
}

// keptVariable tells the app that a keeper waits for it.
const keptVariable = "DESKHAND_KEPT"

// kept is read once, and not passed on to the app's own children.
var kept = os.Getenv(keptVariable) != "" && os.Unsetenv(keptVariable) == nil

// crashed is the exit code of a Go program that panics.
const crashed = 2

func (c *cli) keeperCommand() *cobra.Command {
	var home string
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the app, and start it again if it crashes; this is what runs at login",
		Args:  withUsage(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			env := append(os.Environ(), keptVariable+"=1")
			if home != "" {
				env = append(env, "DESKHAND_HOME="+home)
			}
			return c.keep(cmd.Context(), env)
		},
	}
	cmd.Flags().StringVar(&home, "home", "", "the state `folder`, in place of DESKHAND_HOME")
	return cmd
}

// keep runs the app until it ends of its own accord, or is told to.
func (c *cli) keep(ctx context.Context, env []string) error {
	const steady, mostInARow = 10 * time.Minute, 6
	program, err := os.Executable()
	if err != nil {
		return err
	}
	for inARow := 1; ; inARow++ {
		app := exec.CommandContext(ctx, program)
		began := time.Now()
		app.Env, app.Stderr = env, c.stderr
		app.Cancel = func() error { return app.Process.Signal(syscall.SIGTERM) } // on Windows its console tells it
		err := app.Run()
		exit, ended := errors.AsType[*exec.ExitError](err)
		switch {
		case ctx.Err() != nil:
			return nil
		case !ended:
			return err
		case exit.ExitCode() == 1: // it said why, its display went, or Task Manager ended it
			return reported{err}
		case time.Since(began) > steady:
			inARow = 1
		case inARow == mostInARow:
			return fmt.Errorf("the app crashed %d times in a row (%w); see %s", inARow, err, offline.LogDir(c.home))
		}
		pause := time.Second << (inARow - 1)
		c.note("Deskhand crashed (%v), and starts again in %v.", err, pause)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}
