//go:build !headless

package pages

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
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

// jobs is the page that lists jobs beside the output of the chosen one.
type jobs struct {
	window *Window
	all    []control.Job
	chosen atomic.Value // the job's ID
	list   *recordList
	pane   *fyne.Container
	panes  *fyne.Container

	drawHead      func(control.Job)
	refreshOutput func()
}

func newJobs(w *Window) *page {
	j := &jobs{window: w}
	j.chosen.Store("")
	head := container.NewStack()
	output := listing.NewPlainView()
	j.drawHead = drawInto(head, j.head)
	showOutput := onChange(func(text string) { output.Follow(listing.Text("Output", text)) })
	j.refreshOutput = link.Follow(w.link, j.fetchOutput, showOutput)
	j.list = newRecordList(func() int { return len(j.all) }, j.record, func(index int) {
		j.chosen.Store(j.all[index].ID)
		j.set(j.all)
	})
	j.pane = look.Under(look.Inset(2, 2, 0, 0, head), 4, output)
	j.pane.Hide()
	j.panes = look.Shares(gap, []float32{2, 3}, j.list.content, j.pane)
	return &page{
		subtitle: "Commands that go on by themselves, even after Stop and Quit.",
		content:  fixedPage(j.panes),
		refresh:  inOrder(link.Watch(w.link, (*control.Client).Jobs, onChange(j.set)), j.refreshOutput),
		events:   []control.Event{control.EventJobs},
		tick:     time.Second / 2, // output raises no event
	}
}

func (j *jobs) fetchOutput(ctx context.Context) (string, error) {
	id := j.chosen.Load().(string)
	if id == "" {
		return "", nil
	}
	output, err := j.window.link.Client.JobOutput(ctx, id)
	if fault.CodeOf(err) == fault.NotFound || err == nil && output.Text == "" {
		return "(no output)", nil
	}
	return output.Text, err
}

func (j *jobs) set(all []control.Job) {
	j.all = all
	if len(all) > 0 {
		index := slices.IndexFunc(all, func(job control.Job) bool { return job.ID == j.chosen.Load() })
		job := all[max(index, 0)]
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
		return emptyState(look.Terminal, "No jobs",
			"Ask an agent to start a dev server, a watcher or a long build, and its output appears here as it runs.")
	})
}

func (j *jobs) record(index int) record {
	job := j.all[index]
	row := record{
		title:  job.Command,
		detail: joinDots(formatTime(job.CreatedAt), job.Client, withSpaces(job.Status)),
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
	cancel := iconButton(theme.MediaStopIcon(), "Cancel", func() {
		j.window.link.Send("cancel the job", func(ctx context.Context) error {
			return link.ErrorOf(j.window.link.Client.CancelJob(ctx, job.ID))
		})
	})
	cancel.Hidden = !job.Status.Active()
	title := look.NewText(command, look.Style{Bold: true, Wrap: true})
	badge := look.Inset(0, 0, 0, 4, pill(withSpaces(job.Status), colour))
	caption := look.Middle(look.NewLine(joinDots(exit, job.Detail, job.Dir), look.Caption))
	return look.Between(nil, look.Column(4, title, look.Between(badge, caption, nil)), look.Column(0, cancel))
}
