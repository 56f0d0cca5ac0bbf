package app

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"deskhand/server"
	"deskhand/server/control"
)

func (c *cli) activityCommand() *cobra.Command {
	var filter control.ActivityFilter
	var since string
	list := c.stateful("list", "List calls, newest first", cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) (err error) {
		if filter.Since, err = control.ParseSince(since, time.Now()); err != nil {
			return err
		}
		calls, err := client.Activity(ctx, filter)
		if err != nil {
			return err
		}
		return showList(c, calls, "No calls match.", "TIME CLIENT TOOL STATUS DECISION OPERATION SUMMARY", func(a control.Activity) []string {
			decision := strings.TrimSuffix(a.Decision+" by "+a.DecidedBy, " by ")
			return []string{when(a.Time, ""), a.Client, a.Tool, a.Status, cmp.Or(decision, "-"), cmp.Or(a.OperationID, "-"), a.Summary}
		})
	})
	flags := list.Flags()
	flags.StringVar(&filter.Client, "client", "", "only this client's")
	flags.StringVar(&filter.Tool, "tool", "", "only this tool's")
	flags.StringVar(&filter.Status, "status", "", "only those that ended so: ok, or an error's code such as denied")
	flags.StringVar(&since, "since", "", "only this far back, such as 2h")
	flags.IntVar(&filter.Limit, "limit", 50, "at most this many")
	return group("activity", "See what agents have done", list)
}

func (c *cli) logsCommand() *cobra.Command {
	var count int
	// It reads the file itself, since the log matters most when nothing starts.
	cmd := &cobra.Command{Use: "logs", Short: "Show the end of the log", Args: withUsage(cobra.NoArgs), RunE: func(*cobra.Command, []string) error {
		lines, err := server.TailLog(c.home, max(count, 0))
		if err != nil {
			return err
		}
		return show(c, lines, func() { c.sayLines("", strings.Join(lines, "\n")) })
	}}
	cmd.Flags().IntVarP(&count, "lines", "n", 100, "how many lines")
	return cmd
}
