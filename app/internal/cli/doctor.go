package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/host"
	"github.com/spf13/cobra"

	"deskhand/app/internal/console"
	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/offline"
)

func (c *cli) doctorCommand() *cobra.Command {
	return c.live("doctor", "Check this computer and Deskhand's setup, and say how to mend them",
		cobra.NoArgs, func(ctx context.Context, _ *control.Client, _ []string) error {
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
			if err == nil && slices.ContainsFunc(checks, func(check control.Check) bool {
				return check.Status == control.Failed
			}) {
				return console.Reported(errors.New("a check failed"))
			}
			return err
		})
}

// runChecks goes on where the state cannot be opened, since that is when it is needed.
func (c *cli) runChecks(ctx context.Context) (checks []control.Check) {
	if err := c.withState(ctx, func(client *control.Client) (err error) {
		checks, err = client.Checks(ctx, appEnv()...)
		return err
	}); err != nil {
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

func (c *cli) feedbackCommand() *cobra.Command {
	var path string
	cmd := c.live("feedback", "Write a redacted bundle for a bug report; nothing is sent",
		cobra.NoArgs, func(ctx context.Context, _ *control.Client, _ []string) (err error) {
			if path == "" {
				path = time.Now().Format("deskhand-feedback-20060102-150405.zip")
			}
			if path, err = absolute(path); err != nil {
				return err
			}
			if err := writeNew(path, func(file *os.File) error {
				return offline.WriteFeedback(file, c.home, c.gatherReports(ctx))
			}); err != nil {
				return err
			}
			return show(c, struct {
				Path string `json:"path"`
			}{path}, func() {
				c.say("Wrote %s. Nothing has been sent.", path)
				c.say("Secrets are masked, but it names folders and clients. Look through it before you share it.")
			})
		})
	cmd.Flags().StringVar(&path, "file", "", "the new `file` to write (default deskhand-feedback-TIME.zip, here)")
	return cmd
}

// gatherReports leaves out what calls were about: their paths, commands and summaries.
func (c *cli) gatherReports(ctx context.Context) map[string]string {
	system, _, version, _ := host.PlatformInformationWithContext(ctx) // the rest is worth having without it
	reports := map[string]string{
		"about.txt": "deskhand " + c.program.Version + "\n" + runtime.Version() + " " + runtime.GOOS + "/" +
			runtime.GOARCH +
			"\n" + system + " " + version + "\n",
		"doctor.json": asReport(c.runChecks(ctx), nil),
	}
	_ = c.withState(ctx, func(client *control.Client) error { // doctor.json tells of a failure
		calls, err := client.Activity(ctx, control.ActivityFilter{Limit: 200})
		for i := range calls {
			calls[i].Summary, calls[i].Command, calls[i].Targets = "", "", nil
		}
		reports["activity.json"] = asReport(calls, err)
		reports["status.json"] = asReport(client.Status(ctx))
		reports["settings.json"] = asReport(client.Settings(ctx))
		return nil
	})
	return reports
}

func asReport[T any](value T, err error) string {
	if err != nil {
		return asReport(err.Error(), nil)
	}
	text, _ := json.MarshalIndent(value, "", "  ") // it came as JSON
	return string(text) + "\n"
}
