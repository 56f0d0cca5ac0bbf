package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"sigs.k8s.io/yaml"

	"deskhand/server/control"
	"deskhand/server/fault"
)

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
	filter.After, err = c.printNewCalls(ctx, client, filter)
	for err == nil {
		event, open := <-events
		if !open {
			break
		}
		if event == control.EventActivity {
			filter.After, err = c.printNewCalls(ctx, client, filter)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return cmp.Or[error](err, fault.Errorf(fault.Unavailable, "Deskhand has quit"))
}

// printNewCalls prints the calls after filter.After, oldest first, and returns the last id.
func (c *cli) printNewCalls(ctx context.Context, client *control.Client, filter control.ActivityFilter) (int64, error) {
	last := filter.After
	filter.Limit = 1000
	var calls []control.Activity
	for {
		page, err := client.Activity(ctx, filter)
		if err != nil {
			return last, err
		}
		calls = append(calls, page...)
		if len(page) < filter.Limit {
			break
		}
		filter.Before = page[len(page)-1].ID
	}
	for _, call := range slices.Backward(calls) {
		last = call.ID
		if err := c.printCall(call); err != nil {
			return last, err
		}
	}
	return last, nil
}

func (c *cli) printCall(call control.Activity) error {
	switch c.format {
	case "json": // one a line, so that a pipe can act on each
		return json.NewEncoder(c.stdout).Encode(call)
	case "yaml":
		text, err := yaml.Marshal([]control.Activity{call})
		_, _ = c.stdout.Write(text)
		return err
	}
	if call.Severity != "" {
		call.Summary += " [secret: " + string(call.Severity) + "]"
	}
	c.say("%s  %-14s  %-18s  %-16s  %s", formatTime(call.Time, ""), call.Client, call.Tool, call.Status, call.Summary)
	return nil
}
