package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"deskhand/app/internal/console"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/offline"
)

func (c *cli) doctorCommand() *cobra.Command {
	return c.liveCommand("doctor", "Check this computer and Deskhand's setup, and say how to mend them",
		cobra.NoArgs, c.runDoctor)
}

func (c *cli) runDoctor(ctx context.Context, _ *control.Client, _ []string) error {
	checks := c.runChecks(ctx)
	err := show(c, checks, func() {
		var rows [][]string
		for _, check := range checks {
			rows = append(rows, []string{string(check.Status), check.Name, check.Summary})
			if check.Fix != "" {
				rows = append(rows, []string{"", "", "Fix: " + check.Fix})
			}
		}
		c.table(rows)
	})
	failed := slices.ContainsFunc(checks, func(check control.Check) bool { return check.Status == control.Failed })
	if err == nil && failed {
		return console.Reported(errors.New("a check failed"))
	}
	return err
}

// runChecks goes on even if the state cannot be opened, since that is when the checks are
// needed most.
func (c *cli) runChecks(ctx context.Context) (checks []control.Check) {
	err := c.withState(ctx, func(client *control.Client) (err error) {
		checks, err = client.Checks(ctx, appEnv()...)
		return err
	})
	if err != nil {
		state := control.Check{
			Name:    "state",
			Status:  control.Failed,
			Summary: err.Error(),
			Fix:     "Make " + c.home + " a folder that you can write, or set DESKHAND_HOME to another.",
		}
		if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Hint != "" {
			state.Fix = failure.Hint
		}
		checks = append(checks, state)
	}
	return slices.Concat(checks, c.checkGUI(ctx), offline.CheckMachine(ctx, c.home))
}

func (c *cli) checkGUI(ctx context.Context) []control.Check {
	window := control.Check{Name: "window", Status: control.Passed, Summary: "pop-ups and the window can be shown"}
	if problem := c.program.GUIProblem(ctx); problem != nil {
		window.Status = control.Warned
		window.Summary = problem.Error()
		window.Fix = "Answer requests with `deskhand panel` or `deskhand approvals`."
	}
	tray := control.Check{Name: "tray", Status: control.Passed, Summary: "the desktop has a tray"}
	if !c.program.HasTray(ctx) {
		tray.Status, tray.Summary = control.Warned, "no tray icon can be shown"
		tray.Fix = "On GNOME, turn on the AppIndicator extension. Deskhand works without an icon."
	}
	return []control.Check{window, tray}
}
