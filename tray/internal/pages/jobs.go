//go:build !headless

package tray

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

// jobs is the page that lists jobs beside the output of the chosen one.
type jobs struct {
	ui     *ui
	all    []control.Job
	chosen atomic.Value // the job's ID
	list   *records
	pane   *fyne.Container
	panes  *fyne.Container

	drawHead      func(control.Job)
	refreshOutput func()
}

func newJobs(u *ui) *page {
	j := &jobs{ui: u}
	j.chosen.Store("")
	head := container.NewStack()
	output := listing.NewPlainView()
	j.drawHead = showing(head, j.head)
	j.refreshOutput = follow(u.link, j.fetchOutput,
		changes(func(text string) { output.Follow(listing.Text("Output", text)) }))
	j.list = newRecords(func() int { return len(j.all) }, j.record, func(index int) {
		j.chosen.Store(j.all[index].ID)
		j.set(j.all)
	})
	j.pane = look.Under(look.Inset(2, 2, 0, 0, head), 4, output)
	j.pane.Hide()
	j.panes = look.Shares(gap, []float32{2, 3}, j.list.content, j.pane)
	return &page{
		subtitle: "Commands that go on by themselves, even after Stop and Quit.",
		content:  board(j.panes),
		refresh:  all(watch(u.link, (*control.Client).Jobs, changes(j.set)), j.refreshOutput),
		events:   []control.Event{control.EventJobs},
		tick:     time.Second / 2, // output raises no event
	}
}

func (j *jobs) fetchOutput(ctx context.Context) (string, error) {
	id := j.chosen.Load().(string)
	if id == "" {
		return "", nil
	}
	output, err := j.ui.client.JobOutput(ctx, id)
	if fault.CodeOf(err) == fault.NotFound || err == nil && output.Text == "" {
		return "(no output)", nil
	}
	return output.Text, err
}

func (j *jobs) set(all []control.Job) {
	j.all = all
	if len(all) > 0 {
		job := all[max(slices.IndexFunc(all, func(job control.Job) bool { return job.ID == j.chosen.Load() }), 0)]
		j.chosen.Store(job.ID)
		job.OutputBytes = 0 // it is not shown, and would redraw the button
		j.drawHead(job)
		j.refreshOutput()
	}
	if j.pane.Hidden != (len(all) == 0) {
		j.pane.Hidden = len(all) == 0
		j.panes.Refresh()
	}
	j.list.refresh(func() fyne.CanvasObject {
		return vacancy(look.Terminal, "No jobs",
			"Ask an agent to start a dev server, a watcher or a long build, and its output appears here as it runs.")
	})
}

func (j *jobs) record(index int) record {
	job := j.all[index]
	row := record{
		title:  job.Command,
		detail: dotted(clock(job.CreatedAt), job.Client, spaced(job.Status)),
		chosen: job.ID == j.chosen.Load(),
	}
	row.icon, row.colour = jobMark(job.Status)
	return row
}

func jobMark(status control.JobStatus) (fyne.Resource, fyne.ThemeColorName) {
	switch {
	case status.Active():
		return theme.MediaPlayIcon(), look.Accent
	case status == control.JobSucceeded:
		return theme.ConfirmIcon(), look.Good
	case status == control.JobCancelled:
		return theme.MediaStopIcon(), look.Muted
	}
	return theme.CancelIcon(), look.Bad
}

func (j *jobs) head(job control.Job) fyne.CanvasObject {
	var exit string
	if job.ExitCode != nil {
		exit = fmt.Sprint("exit code ", *job.ExitCode)
	}
	_, colour := jobMark(job.Status)
	command := control.Clip(job.Command, 200)
	cancel := withIcon(theme.MediaStopIcon(), "Cancel", func() {
		j.ui.act("cancel the job", func(ctx context.Context) error {
			return errorOf(j.ui.client.CancelJob(ctx, job.ID))
		})
	})
	cancel.Hidden = !job.Status.Active()
	return look.Between(nil, look.Column(4, look.NewText(command, look.Style{Bold: true, Wrap: true}),
		look.Between(look.Inset(0, 0, 0, 4, pill(spaced(job.Status), colour)),
			look.Middle(look.NewLine(dotted(exit, job.Detail, job.Dir), look.Caption)), nil)), look.Column(0, cancel))
}
