package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) jobsCommand() *cobra.Command {
	list := c.stateCommand("list", "List the jobs, newest first", cobra.NoArgs, c.listJobs)
	output := c.stateCommand("output ID", "Show the end of a job's output", cobra.ExactArgs(1), c.showJobOutput)

	var all bool
	idOrAll := func(cmd *cobra.Command, args []string) error {
		if all {
			return cobra.ExactArgs(0)(cmd, args)
		}
		return cobra.ExactArgs(1)(cmd, args)
	}
	run := func(ctx context.Context, client *control.Client, args []string) error {
		if all {
			jobs, err := client.CancelJobs(ctx)
			if err != nil {
				return err
			}
			return c.showJobs(jobs, "No job was active.")
		}
		job, err := client.CancelJob(ctx, args[0])
		if err != nil {
			return err
		}
		return show(c, job, func() { c.say("%s has ended: %s.", job.ID, job.Status) })
	}
	cancel := c.stateCommand("cancel ID|--all", "End a job with all its processes", idOrAll, run)
	cancel.Flags().BoolVar(&all, "all", false, "end every active job")
	return group("jobs", "See and end the commands that run in the background", list, output, cancel)
}

func (c *cli) showJobOutput(ctx context.Context, client *control.Client, args []string) error {
	output, err := client.JobOutput(ctx, args[0])
	if err != nil {
		return err
	}
	return show(c, output, func() { c.sayLines("", output.Text) })
}

func (c *cli) listJobs(ctx context.Context, client *control.Client, _ []string) error {
	jobs, err := client.Jobs(ctx)
	if err != nil {
		return err
	}
	return c.showJobs(jobs, "There are no jobs.")
}

func (c *cli) showJobs(jobs []control.Job, ifEmpty string) error {
	return showList(c, jobs, ifEmpty, "ID STATUS STARTED CLIENT COMMAND", func(job control.Job) []string {
		status := string(job.Status)
		if job.Status == control.JobFailed && job.ExitCode != nil {
			status += fmt.Sprintf(" (%d)", *job.ExitCode)
		}
		return []string{job.ID, status, formatTime(job.StartedAt, "-"), job.Client, job.Command}
	})
}
