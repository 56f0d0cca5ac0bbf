//go:build !headless

package tray

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/dialog"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/prompt"
)

func activityPage(u *ui) page {
	const latest = 500
	var calls []control.Activity
	list := newRecords("Undo", theme.ContentUndoIcon(), "No calls yet", "Connect a client from the Overview, and all that it does appears here.")
	list.list.OnSelected = func(index int) {
		list.list.UnselectAll()
		u.showCall(calls[index])
	}
	fetch := func() ([]control.Activity, error) {
		return u.client.Activity(u.ctx, control.ActivityFilter{Limit: latest})
	}
	return page{
		title: "Activity", subtitle: "The latest calls, newest first. Choose one for its details.",
		icon: theme.HistoryIcon(), content: list.content, events: []control.Event{control.EventActivity},
		refresh: follow(u, fetch, func(fetched []control.Activity) {
			calls = fetched
			rows := make([]record, len(calls))
			for i, call := range calls {
				rows[i] = u.callRecord(call)
			}
			list.set(rows)
		}),
	}
}

func (u *ui) callRecord(call control.Activity) record {
	row := record{title: cmp.Or(call.Summary, call.Command, call.Tool), detail: callDetail(call)}
	switch control.Code(call.Status) {
	case "ok":
		row.status, row.colour = "done", look.Good
	case control.ApprovalPending:
		row.status, row.colour = "asked", look.Caution
	case control.Cancelled:
		row.status, row.colour = call.Status, look.Muted
	default:
		row.status, row.colour = strings.ReplaceAll(call.Status, "_", " "), look.Bad
	}
	if call.Undoable {
		row.act = func() { u.undo(call) }
	}
	return row
}

func callDetail(call control.Activity) string {
	took := fmt.Sprint(call.DurationMS, " ms")
	if call.DurationMS >= 1000 {
		took = fmt.Sprintf("%.1f s", float64(call.DurationMS)/1000)
	}
	parts := []string{clock(call.Time), call.Client, call.Tool, took}
	if call.DecidedBy == "user" {
		parts = append(parts, "you answered")
	}
	return dotted(parts...)
}

func dotted(parts ...string) string { return strings.Join(parts, "  ·  ") }

// clock is a time of day, with the date if that is not today's.
func clock(moment time.Time) string {
	if moment = moment.Local(); moment.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return moment.Format(time.TimeOnly)
	}
	return moment.Format(time.Stamp)
}

// undo takes a call back. What a command changed is only known from watching
// the workspace, and may hold the user's own edits, so that is shown first.
func (u *ui) undo(call control.Activity) {
	u.act("undo it", func(ctx context.Context) error {
		trials, err := u.client.Undo(ctx, control.UndoRequest{OperationID: call.OperationID, DryRun: true})
		for _, trial := range trials {
			if !trial.WhileRan {
				u.undoNow(call)
				continue
			}
			u.do(func() {
				u.dialog.Ask(prompt.Question{
					ID: "undo", Who: call.Client, Verb: "used " + call.Tool, Title: "Undo what changed while this ran?",
					Facts: []prompt.Facts{
						{Name: "The call", Colour: look.Accent, Texts: present(call.Summary)},
						{Icon: theme.WarningIcon(), Colour: look.Caution, Texts: []string{"Some of these changes may be your own work, or another program's."}},
					},
					Sections: []listing.Section{listing.List("Changed while it ran", trial.Changes)},
					Dismiss:  u.dialogChoice("Cancel", "", func() {}),
					Choices:  []prompt.Choice{u.dialogChoice("Undo them", fyne.KeyU, func() { u.undoNow(call) })},
				})
			})
		}
		return err
	})
}

func (u *ui) undoNow(call control.Activity) {
	u.act("undo it", func(ctx context.Context) error {
		_, err := u.client.Undo(ctx, control.UndoRequest{OperationID: call.OperationID})
		if err == nil {
			u.do(func() { u.window.tell("Undone: "+call.Summary, look.SoftGood) })
		}
		return err
	})
}

func (u *ui) showCall(call control.Activity) {
	var sections []listing.Section
	for _, field := range [][2]string{
		{"Summary", call.Summary}, {"Command", call.Command}, {"Call", callDetail(call)}, {"Outcome", call.Status},
		{"Decided by", call.DecidedBy}, {"Operation", call.OperationID}, {"Request", call.RequestID},
	} {
		if field[1] != "" {
			sections = append(sections, listing.Value(field[0], field[1]))
		}
	}
	details := dialog.NewCustom("Call", "Close", listing.NewView(append(sections, listing.List("Targets", call.Targets))...), u.window.frame)
	details.Resize(fyne.NewSize(720, 480))
	details.Show()
}
