//go:build !headless

package tray

import (
	"context"
	"fmt"

	"fyne.io/fyne/v2"
	"github.com/pkg/browser"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/prompt"
)

// These are what the menu and the window both offer.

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
		Facts: []prompt.Facts{
			{
				Colour: look.Accent,
				Texts: []string{
					"Jobs run without Deskhand. It finds them again, with their output, when it next starts.",
				},
			},
		},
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

func (u *ui) copyConfig(transport control.Transport) {
	ask(u.link, "make a client config", func(ctx context.Context) (control.ClientConfig, error) {
		return u.client.NewClientConfig(ctx, transport)
	}, func(config control.ClientConfig) {
		// On Windows a notification's text reaches PowerShell unescaped: keep it fixed.
		const copied = "Copied. Paste it into the MCP settings of your client."
		u.app.Clipboard().SetContent(config.Text)
		if u.window.visible {
			u.window.tell(copied, look.Good)
			return
		}
		go u.app.SendNotification(fyne.NewNotification("Deskhand", copied))
	})
}

// reveal opens a file or a folder in the program that the user has for it.
func (u *ui) reveal(path string) {
	u.act("open "+path, func(context.Context) error { return browser.OpenURL(path) })
}
