package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func (c *cli) activityCommand() *cobra.Command {
	var limit int
	list := filtered(c.stateful, "list",
		"List calls, newest first",
		func(ctx context.Context, client *control.Client, filter control.ActivityFilter) error {
			filter.Limit = limit
			calls, err := client.Activity(ctx, filter)
			if err != nil {
				return err
			}
			return showList(c, calls, "No calls match.",
				"ID TIME CLIENT TOOL STATUS DECISION SECRET OPERATION SUMMARY", activityRow)
		})
	list.Flags().IntVar(&limit, "limit", 50, "at most this many")
	cmd := group("activity", "See what agents have done", list,
		filtered(c.live, "watch", "Print calls as they end", c.watchActivity),
		c.stateful("show ID", "Show one call, by its id, request id or operation id", cobra.ExactArgs(1),
			c.showActivity),
		filtered(c.stateful, "summary", "Count calls by client, tool and outcome", c.summarizeActivity),
		c.exportCommand(),
	)
	cmd.Flags().AddFlagSet(list.Flags())
	return cmd
}

// filtered makes a command with the flags that select calls.
func filtered(newCommand func(
	use, short string,
	args cobra.PositionalArgs,
	act action,
) *cobra.Command, use, short string,
	act func(context.Context, *control.Client, control.ActivityFilter) error,
) *cobra.Command {
	var filter control.ActivityFilter
	var since, until string
	var sensitive bool
	cmd := newCommand(use, short,
		cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) (err error) {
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
		})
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

func activityRow(a control.Activity) []string {
	return []string{
		strconv.FormatInt(a.ID, 10), when(a.Time, ""), a.Client, a.Tool, a.Status, cmp.Or(decision(a), "-"),
		cmp.Or(string(a.Severity), "-"), cmp.Or(a.OperationID, "-"), a.Summary,
	}
}

func decision(a control.Activity) string {
	return strings.TrimSuffix(a.Decision+" by "+a.DecidedBy, " by ")
}

func (c *cli) showActivity(ctx context.Context, client *control.Client, args []string) error {
	a, err := client.ActivityEntry(ctx, args[0])
	if err != nil {
		return err
	}
	return show(c, a, func() {
		rows := [][]string{
			{"ID", strconv.FormatInt(a.ID, 10)}, {"Time", when(a.Time, "")}, {"Request", a.RequestID},
			{"Client", a.Client}, {"Tool", a.Tool},
			{"Summary", a.Summary}, {"Command", a.Command}, {"Decision", decision(a)}, {"Status", a.Status},
			{"Took", fmt.Sprint(a.DurationMS, " ms")}, {"Operation", a.OperationID},
		}
		for _, target := range a.Targets {
			rows = append(rows, []string{"Target", target})
		}
		for _, secret := range a.Sensitive {
			rows = append(rows, []string{
				"Secret", fmt.Sprintf("%s in the %s (%s)", secret.Kind, secret.In, secret.Severity),
			})
		}
		if a.Undoable {
			rows = append(rows, []string{"Undo", "deskhand undo " + a.OperationID})
		}
		c.table(slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	})
}

func (c *cli) summarizeActivity(ctx context.Context, client *control.Client, filter control.ActivityFilter) error {
	sum, err := client.ActivitySummary(ctx, filter)
	if err != nil {
		return err
	}
	return show(c, sum, func() {
		n := strconv.Itoa
		rows := [][]string{
			{"Calls", n(sum.Calls)},
			{"Operations", n(sum.Changes)},
			{"Commands", n(sum.Commands)},
			{"Put to you", n(sum.Asked)},
			{"Denied", n(sum.Denied)},
			{"Failed", n(sum.Failed)},
			{"With a secret", n(sum.Sensitive)},
		}
		for i, tallies := range [][]control.Tally{sum.Clients, sum.Tools, sum.Statuses} {
			if len(tallies) > 0 {
				rows = append(rows, nil, []string{[]string{"CLIENT", "TOOL", "STATUS"}[i], "CALLS"})
			}
			for _, tally := range tallies {
				rows = append(rows, []string{tally.Name, n(tally.Calls)})
			}
		}
		c.table(rows)
	})
}

// watchActivity starts with the next call, or with those since --since.
func (c *cli) watchActivity(ctx context.Context, client *control.Client, filter control.ActivityFilter) error {
	events, err := client.Events(ctx)
	if err != nil {
		return err
	}
	if filter.Since.IsZero() {
		newest, err := client.Activity(ctx, control.ActivityFilter{Limit: 1})
		if err != nil {
			return err
		}
		if len(newest) > 0 {
			filter.After = newest[0].ID
		}
	}
	c.note("Watching; end with Ctrl+C.")
	for event, open := control.EventActivity, true; open && err == nil; event, open = <-events {
		if event == control.EventActivity {
			filter.After, err = c.printNewCalls(ctx, client, filter)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return cmp.Or[error](err, fault.Errorf(fault.Unavailable, "Deskhand has quit"))
}

// printNewCalls prints what is after filter.After, oldest first, and returns the last id.
func (c *cli) printNewCalls(
	ctx context.Context,
	client *control.Client,
	filter control.ActivityFilter,
) (last int64, _ error) {
	var calls []control.Activity
	for filter.Limit = 1000; ; filter.Before = calls[len(calls)-1].ID {
		page, err := client.Activity(ctx, filter)
		if err != nil {
			return filter.After, err
		}
		calls = append(calls, page...)
		if len(page) < filter.Limit {
			break
		}
	}
	last = filter.After
	for _, call := range slices.Backward(calls) {
		var err error
		last = call.ID
		switch c.format {
		case "json": // one a line, so that a pipe can act on each
			err = json.NewEncoder(c.stdout).Encode(call)
		case "yaml":
			var text []byte
			text, err = yaml.Marshal([]control.Activity{call})
			_, _ = c.stdout.Write(text)
		default:
			if call.Severity != "" {
				call.Summary += " [secret: " + string(call.Severity) + "]"
			}
			c.say("%s  %-14s  %-18s  %-16s  %s", when(call.Time, ""), call.Client, call.Tool, call.Status, call.Summary)
		}
		if err != nil {
			return last, err
		}
	}
	return last, nil
}

func (c *cli) exportCommand() *cobra.Command {
	var format, path string
	var limit int
	cmd := filtered(c.stateful, "export",
		"Write calls as JSON lines or CSV, newest first",
		func(ctx context.Context, client *control.Client, filter control.ActivityFilter) error {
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
			if err := writeNew(path, export); err != nil {
				return err
			}
			return c.done("Wrote %s.", path)
		})
	cmd.Flags().StringVar(&format, "format", "", "jsonl or csv (default jsonl, or csv for a --file that ends so)")
	cmd.Flags().StringVar(&path, "file", "", "write this new `file`, and not standard output")
	cmd.Flags().IntVar(&limit, "limit", 0, "at most this many (default all)")
	return cmd
}

// writeNew makes a private file. It replaces none, and leaves no part of one.
func writeNew(path string, write func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Close()); err != nil {
		_ = os.Remove(path) // the other error is the cause
	}
	return err
}
