package cli

import (
	"context"
	"fmt"
	"strconv"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// shownCall is a call with what its operation changed.
type shownCall struct {
	control.Activity
	TaskID string   `json:"task_id,omitempty"`
	Diff   string   `json:"diff,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

func (c *cli) showActivity(ctx context.Context, client *control.Client, args []string) error {
	call, err := client.ActivityEntry(ctx, args[0])
	if err != nil {
		return err
	}
	operation, err := operationOf(ctx, client, call)
	if err != nil {
		return err
	}
	shown := shownCall{Activity: call, TaskID: operation.TaskID, Diff: operation.Diff, Notes: operation.Notes}
	return show(c, shown, func() {
		c.table(callRows(call, operation))
		for _, file := range operation.Files {
			c.section("Git changes in "+file.Path, file.Details)
		}
		if operation.Diff != "" {
			c.say("")
			c.sayLines("", operation.Diff)
		}
		c.section("Notes", operation.Notes)
	})
}

// operationOf is empty for a call that has none, or whose record has outlived it.
func operationOf(ctx context.Context, client *control.Client, call control.Activity) (control.Operation, error) {
	if call.OperationID == "" {
		return control.Operation{}, nil
	}
	operation, err := client.Operation(ctx, call.OperationID)
	if fault.CodeOf(err) == fault.NotFound {
		return control.Operation{}, nil
	}
	return operation, err
}

func callRows(call control.Activity, operation control.Operation) [][]string {
	rows := [][]string{
		{"ID", strconv.FormatInt(call.ID, 10)},
		{"Time", formatTime(call.Time, "")},
		{"Request", call.RequestID},
		{"Client", call.Client},
		{"Tool", call.Tool},
		{"Summary", call.Summary},
		{"Command", call.Command},
		{"Decision", describeDecision(call)},
		{"Status", call.Status},
		{"Took", fmt.Sprint(call.DurationMS, " ms")},
		{"Operation", call.OperationID},
		{"Task", operation.TaskID},
		{"Undone by", operation.UndoneBy},
	}
	for _, target := range call.Targets {
		rows = append(rows, []string{"Target", target})
	}
	for _, secret := range call.Sensitive {
		found := fmt.Sprintf("%s in the %s (%s)", secret.Kind, secret.In, secret.Severity)
		rows = append(rows, []string{"Secret", found})
	}
	if call.Undoable {
		rows = append(rows, []string{"Undo", "deskhand undo " + call.OperationID})
	}
	return withoutEmptyValues(rows)
}
