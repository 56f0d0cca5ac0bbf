//go:build !headless

package tray

import (
	"context"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/dialog"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/prompt"
)

// These are what the menu and the window both offer.

var modes = map[control.Mode]struct{ name, meaning string }{
	control.ModeReadonly: {"Read only", "agents change nothing"},
	control.ModeAsk:      {"Ask", "every change asks"},
	control.ModeAuto:     {"Auto", "edits in workspaces run, the rest asks"},
	control.ModeTrust:    {"Trust", "almost nothing asks"},
}

func modeLabel(mode control.Mode) string { return modes[mode].name + ": " + modes[mode].meaning }

func (u *ui) start() {
	u.act("start", func(ctx context.Context) error { return errorOf(u.client.Start(ctx)) })
}

func (u *ui) restart() {
	u.act("restart", func(ctx context.Context) error { return errorOf(u.client.Restart(ctx)) })
}

func (u *ui) stop() {
	// Stop is the emergency brake, so it comes before any question.
	u.act("stop", func(ctx context.Context) error {
		if _, err := u.client.Stop(ctx); err != nil {
			return err
		}
		jobs, err := u.activeJobs(ctx)
		if len(jobs) == 0 {
			return err
		}
		u.do(func() {
			question := jobsQuestion("has stopped", jobs)
			question.Dismiss = u.dialogChoice("Leave running", "", func() {})
			question.Choices = []prompt.Choice{u.dialogChoice("End jobs", fyne.KeyE, func() { u.endJobs(func() {}) })}
			u.dialog.Ask(question)
		})
		return nil
	})
}

func (u *ui) quit() {
	if u.client == nil {
		u.app.Quit()
		return
	}
	go func() {
		jobs, _ := u.activeJobs(u.ctx) // a server that cannot say is no reason to stay
		u.do(func() {
			if len(jobs) == 0 {
				u.app.Quit()
				return
			}
			question := jobsQuestion("is about to quit", jobs)
			question.Dismiss = u.dialogChoice("Cancel", "", func() {})
			question.Choices = []prompt.Choice{
				u.dialogChoice("End jobs and quit", fyne.KeyE, func() { u.endJobs(u.app.Quit) }),
				u.dialogChoice("Quit and leave running", fyne.KeyQ, u.app.Quit),
			}
			u.dialog.Ask(question)
		})
	}()
}

func (u *ui) dialogChoice(label string, key fyne.KeyName, action func()) prompt.Choice {
	return prompt.Choice{Label: label, Key: key, Choose: func(prompt.Input) {
		u.dialog.Close()
		action()
	}}
}

// activeJobs describes, one a line, the jobs that outlive Stop and Quit.
func (u *ui) activeJobs(ctx context.Context) ([]string, error) {
	jobs, err := u.client.Jobs(ctx)
	var lines []string
	for _, job := range jobs {
		if job.Status.Active() {
			lines = append(lines, fmt.Sprintf("%s   (%s, in %s)", job.Command, job.Client, job.Dir))
		}
	}
	return lines, err
}

func jobsQuestion(verb string, jobs []string) prompt.Question {
	return prompt.Question{
		ID: "jobs", Who: "Deskhand", Verb: verb, Title: look.Count(len(jobs), "job") + " will go on running",
		Facts:    []prompt.Facts{{Colour: look.Accent, Texts: []string{"Jobs run without Deskhand. It finds them again, with their output, when it next starts."}}},
		Sections: []listing.Section{listing.List("Jobs", jobs)},
	}
}

func (u *ui) endJobs(then func()) {
	u.act("end the jobs", func(ctx context.Context) error {
		_, err := u.client.CancelJobs(ctx)
		if err == nil {
			u.do(then)
		}
		return err
	})
}

func (u *ui) setMode(mode control.Mode) {
	u.act("change the mode", func(ctx context.Context) error { return errorOf(u.client.SetMode(ctx, mode)) })
}

func (u *ui) addWorkspace() {
	u.window.showPage(0)
	chooser := dialog.NewFolderOpen(func(folder fyne.ListableURI, err error) {
		u.act("add the workspace", func(ctx context.Context) error {
			if folder == nil {
				return err
			}
			return errorOf(u.client.AddWorkspace(ctx, control.Workspace{Path: folder.Path()}))
		})
	}, u.window.frame)
	chooser.SetTitleText("Choose a folder that agents may work in")
	chooser.SetConfirmText("Add workspace")
	chooser.SetView(dialog.ListView)
	chooser.Show()
	chooser.Resize(u.window.frame.Canvas().Size().SubtractWidthHeight(80, 80))
}

func (u *ui) copyConfig(transport control.Transport) {
	u.act("make a client config", func(ctx context.Context) error {
		config, err := u.client.NewClientConfig(ctx, transport)
		if err != nil {
			return err
		}
		u.do(func() {
			// On Windows a notification's text reaches PowerShell unescaped: keep it fixed.
			const copied = "Copied. Paste it into the MCP settings of your client."
			u.app.Clipboard().SetContent(config.Text)
			if u.window.visible {
				u.window.tell(copied, look.SoftGood)
			} else {
				go u.app.SendNotification(fyne.NewNotification("Deskhand", copied))
			}
		})
		return nil
	})
}
