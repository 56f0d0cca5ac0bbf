package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) activityCommand() *cobra.Command {
	var limit int
	listCalls := func(ctx context.Context, client *control.Client, filter control.ActivityFilter) error {
		filter.Limit = limit
		calls, err := client.Activity(ctx, filter)
		if err != nil {
			return err
		}
		return showList(c, calls, "No calls match.",
			"ID TIME CLIENT TOOL STATUS DECISION SECRET OPERATION SUMMARY", activityRow)
	}
	list := filteredCommand(c.stateCommand, "list", "List calls, newest first", listCalls)
	list.Flags().IntVar(&limit, "limit", 50, "at most this many")
	cmd := group("activity", "See what agents have done", list,
		filteredCommand(c.liveCommand, "watch", "Print calls as they end", c.watchActivity),
		c.stateCommand("show ID", "Show one call with its diff, by its id, request id or operation id",
			cobra.ExactArgs(1), c.showActivity),
		filteredCommand(c.stateCommand, "summary", "Count calls by client, tool and outcome", c.summarizeActivity),
		c.exportCommand(),
	)
	cmd.Flags().AddFlagSet(list.Flags())
	return cmd
}

// commandMaker is liveCommand or stateCommand.
type commandMaker func(use, short string, args cobra.PositionalArgs, act action) *cobra.Command

// filteredAction is the body of a command that works on the calls that its flags select.
type filteredAction func(ctx context.Context, client *control.Client, filter control.ActivityFilter) error

// filteredCommand makes a command with the flags that select calls.
func filteredCommand(newCommand commandMaker, use, short string, act filteredAction) *cobra.Command {
	var filter control.ActivityFilter
	var since, until string
	var sensitive bool
	run := func(ctx context.Context, client *control.Client, _ []string) (err error) {
		if filter.Since, err = control.ParseSince(since, time.Now()); err != nil {
			return err
		}
		if filter.Until, err = control.ParseSince(until, time.Now()); err != nil {
			return err
		}
		if sensitive {
			filter.Severity = cmp.Or(filter.Severity, control.Low)
		}
		return act(ctx, client, filter)
	}
	cmd := newCommand(use, short, cobra.NoArgs, run)
	flags := cmd.Flags()
	flags.StringVar(&filter.Client, "client", "", "only this client's")
	flags.StringVar(&filter.Tool, "tool", "", "only this tool's")
	flags.StringVar(&filter.Status, "status", "",
		"only those that ended so: ok, failed (any error), or an error's code such as denied")
	flags.StringVar(&filter.RequestID, "request-id", "", "only those of this request")
	flags.StringVar(&filter.Search, "search", "", "only those with all these `words`")
	flags.BoolVar(&filter.Changed, "changed", false, "only those that have an operation")
	flags.BoolVar(&sensitive, "sensitive", false, "only those in which a secret passed")
	flags.StringVar((*string)(&filter.Severity), "severity", "",
		"only those with a secret that is at least low, medium, high or critical")
	flags.StringVar(&since, "since", "", "only from this time on, such as 2h or 2026-01-31")
	flags.StringVar(&until, "until", "", "only before this time")
	return cmd
}

func activityRow(call control.Activity) []string {
	return []string{
		strconv.FormatInt(call.ID, 10), formatTime(call.Time, ""), call.Client, call.Tool, call.Status,
		cmp.Or(describeDecision(call), "-"),
		cmp.Or(string(call.Severity), "-"), cmp.Or(call.OperationID, "-"), call.Summary,
	}
}

func describeDecision(call control.Activity) string {
	return strings.TrimSuffix(call.Decision+" by "+call.DecidedBy, " by ")
}

func (c *cli) summarizeActivity(ctx context.Context, client *control.Client, filter control.ActivityFilter) error {
	sum, err := client.ActivitySummary(ctx, filter)
	if err != nil {
		return err
	}
	return show(c, sum, func() {
		rows := [][]string{
			{"Calls", strconv.Itoa(sum.Calls)},
			{"Operations", strconv.Itoa(sum.Changes)},
			{"Commands", strconv.Itoa(sum.Commands)},
			{"Put to you", strconv.Itoa(sum.Asked)},
			{"Denied", strconv.Itoa(sum.Denied)},
			{"Failed", strconv.Itoa(sum.Failed)},
			{"With a secret", strconv.Itoa(sum.Sensitive)},
		}
		rows = append(rows, tallyRows("CLIENT", sum.Clients)...)
		rows = append(rows, tallyRows("TOOL", sum.Tools)...)
		rows = append(rows, tallyRows("STATUS", sum.Statuses)...)
		c.table(rows)
	})
}

// tallyRows gives a blank row, a heading and a row for each tally, or nothing if there are none.
func tallyRows(heading string, tallies []control.Tally) [][]string {
	if len(tallies) == 0 {
		return nil
	}
	rows := [][]string{nil, {heading, "CALLS"}}
	for _, tally := range tallies {
		rows = append(rows, []string{tally.Name, strconv.Itoa(tally.Calls)})
	}
	return rows
}

func (c *cli) exportCommand() *cobra.Command {
	var format, path string
	var limit int
	run := func(ctx context.Context, client *control.Client, filter control.ActivityFilter) error {
		filter.Limit = limit
		if format == "" && strings.EqualFold(filepath.Ext(path), ".csv") {
			format = string(control.CSV)
		}
		export := func(out *os.File) error {
			return client.ExportActivity(ctx, filter, control.ExportFormat(format), out)
		}
		if path == "" {
			return export(c.stdout)
		}
		if err := writeNewFile(path, export); err != nil {
			return err
		}
		return c.done("Wrote %s.", path)
	}
	cmd := filteredCommand(c.stateCommand, "export", "Write calls as JSON lines or CSV, newest first", run)
	cmd.Flags().StringVar(&format, "format", "", "jsonl or csv (default jsonl, or csv for a --file that ends so)")
	cmd.Flags().StringVar(&path, "file", "", "write this new `file`, and not standard output")
	cmd.Flags().IntVar(&limit, "limit", 0, "at most this many (default all)")
	return cmd
}
