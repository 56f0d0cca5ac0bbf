//go:build !headless

package tray

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

// jobs is the page that lists jobs over the output of the chosen one.
type jobs struct {
	ui     *ui
	all    []control.Job
	list   *records
	output *listing.View
	chosen atomic.Value // the job's ID
	// refreshOutput fetches the chosen job's output.
	refreshOutput func()
}

func jobsPage(u *ui) page {
	j := &jobs{ui: u, output: listing.NewView()}
	j.chosen.Store("")
	j.list = newRecords("Cancel", theme.CancelIcon(), "No jobs", "Servers, watchers and slow commands that agents start appear here.")
	j.refreshOutput = follow(u, j.fetchOutput, func(text string) { j.output.Follow(listing.Text("Output", text)) })
	j.list.list.OnSelected = func(index int) {
		j.chosen.Store(j.all[index].ID)
		j.refreshOutput()
	}
	j.output.Hide()
	fetch := func() ([]control.Job, error) { return u.client.Jobs(u.ctx) }
	return page{
		title: "Jobs", subtitle: "Commands that go on by themselves, even after Stop and Quit.",
		icon: theme.MediaPlayIcon(), content: container.NewGridWithRows(2, j.list.content, j.output),
		refresh: follow(u, fetch, j.set), events: []control.Event{control.EventJobs},
		ticks: true, // output raises no event
	}
}

func (j *jobs) fetchOutput() (string, error) {
	output, err := j.ui.client.JobOutput(j.ui.ctx, j.chosen.Load().(string))
	if control.CodeOf(err) == control.NotFound {
		return "", nil
	}
	return output.Text, err
}

func (j *jobs) set(all []control.Job) {
	j.all = all
	rows := make([]record, len(all))
	for i, job := range all {
		rows[i] = j.record(job)
	}
	j.list.set(rows)
	if len(all) == 0 {
		j.output.Hide()
		return
	}
	j.output.Show()
	// New jobs come in at the top, and the choice stays with its job.
	index := max(slices.IndexFunc(all, func(job control.Job) bool { return job.ID == j.chosen.Load() }), 0)
	j.chosen.Store(all[index].ID)
	j.list.list.Select(index)
	j.refreshOutput()
}

func (j *jobs) record(job control.Job) record {
	details := []string{clock(job.CreatedAt), job.Client}
	if job.ExitCode != nil {
		details = append(details, fmt.Sprint("exit code ", *job.ExitCode))
	}
	row := record{
		title: job.Command, detail: dotted(slices.Concat(details, present(job.Detail), present(job.Dir))...),
		status: strings.ReplaceAll(string(job.Status), "_", " "), colour: look.Bad,
	}
	switch {
	case job.Status.Active():
		row.colour = look.Accent
		row.act = func() {
			j.ui.act("cancel the job", func(ctx context.Context) error { return errorOf(j.ui.client.CancelJob(ctx, job.ID)) })
		}
	case job.Status == control.JobSucceeded:
		row.colour = look.Good
	case job.Status == control.JobCancelled:
		row.colour = look.Muted
	}
	return row
}
