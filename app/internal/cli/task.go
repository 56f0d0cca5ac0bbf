package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

const usualTaskLimit = 50

func (c *cli) taskCommand() *cobra.Command {
	var limit int
	listTasks := func(ctx context.Context, client *control.Client, _ []string) error {
		tasks, err := client.Tasks(ctx, limit)
		if err != nil {
			return err
		}
		return showList(c, tasks, "There are no tasks.", "ID CHANGED CLIENT CHANGES TITLE", taskRow)
	}
	list := c.stateCommand("list", "List the tasks, the last to change something first", cobra.NoArgs, listTasks)
	list.Flags().IntVar(&limit, "limit", usualTaskLimit, "at most this many")
	cmd := group("task", "Review an agent's piece of work as a whole, and rewind it", list,
		c.stateCommand("show ID", "Show a task's files, commits and timeline", cobra.ExactArgs(1), c.showTask),
		c.taskDiffCommand(),
		c.taskRewindCommand(),
	)
	cmd.Flags().AddFlagSet(list.Flags())
	return cmd
}

func taskRow(task control.Task) []string {
	return []string{task.ID, formatTime(task.ChangedAt, "-"), task.Client, task.Size(), task.Title}
}

func (c *cli) showTask(ctx context.Context, client *control.Client, args []string) error {
	review, err := client.Task(ctx, args[0])
	if err != nil {
		return err
	}
	return show(c, review, func() {
		c.table(taskHeading(review.Task))
		c.section("Files", linesOf(review.Files))
		for _, repository := range review.Repositories {
			c.section("Commits in "+repository.Path, linesOf(repository.Commits))
			c.section("Git changes in "+repository.Path, repository.Changes)
		}
		c.section("Timeline", timelineLines(review.Operations))
		c.section("Cannot be taken back", review.Irreversible)
	})
}

func taskHeading(task control.Task) [][]string {
	rows := [][]string{
		{"ID", task.ID},
		{"Title", task.Title},
		{"Client", task.Client},
		{"Started", formatTime(task.StartedAt, "")},
		{"Changed", formatTime(task.ChangedAt, "")},
		{"Changes", task.Size()},
	}
	for _, folder := range task.Folders {
		rows = append(rows, []string{"Folder", folder})
	}
	if task.CanRewind {
		rows = append(rows, []string{"Rewind", "deskhand task rewind " + task.ID})
	}
	return withoutEmptyValues(rows)
}

func timelineLines(operations []control.TaskOperation) (lines []string) {
	for _, operation := range operations {
		line := operation.ID + "  " + formatTime(operation.Time, "-") + "  " + operation.Summary
		if standing := operation.Standing(); standing != "" {
			line += " (" + standing + ")"
		}
		lines = append(lines, line)
		// A short command is in its summary already.
		if !strings.Contains(operation.Summary, operation.Command) {
			lines = append(lines, "    $ "+operation.Command)
		}
	}
	return lines
}

func linesOf[T interface{ Line() string }](items []T) (lines []string) {
	for _, item := range items {
		lines = append(lines, item.Line())
	}
	return lines
}

// section prints lines under a heading, or nothing if there are none.
func (c *cli) section(heading string, lines []string) {
	if len(lines) == 0 {
		return
	}
	c.say("")
	c.say("%s:", heading)
	for _, line := range lines {
		c.say("  %s", line)
	}
}
