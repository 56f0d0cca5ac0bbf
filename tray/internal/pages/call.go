//go:build !headless

package pages

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

// callPane shows one call, with its diff.
type callPane struct {
	window  *Window
	chosen  control.Activity
	content *fyne.Container
	changed func() // called when it opens, closes or shows another call
}

func newCallPane(w *Window, changed func()) *callPane {
	p := &callPane{window: w, content: container.NewStack(), changed: changed}
	p.content.Hide()
	return p
}

// update shows a call anew if it is the chosen one and has been undone, or redone.
func (p *callPane) update(call control.Activity) {
	if call.ID == p.chosen.ID && call.Undoable != p.chosen.Undoable {
		p.show(call)
	}
}

func (p *callPane) show(call control.Activity) {
	p.chosen = call
	p.content.Hidden = false
	p.draw(control.Operation{})
	p.changed()
	if call.OperationID == "" {
		return
	}
	fetch := func(ctx context.Context) (control.Operation, error) {
		return p.window.fetchOperation(ctx, call.OperationID)
	}
	link.Request(p.window.link, "read what it changed", fetch, func(operation control.Operation) {
		if p.chosen.ID == call.ID {
			p.draw(operation)
		}
	})
}

func (w *Window) fetchOperation(ctx context.Context, id string) (control.Operation, error) {
	operation, err := w.link.Client.Operation(ctx, id)
	if fault.CodeOf(err) == fault.NotFound {
		return control.Operation{Notes: []string{"What it changed is no longer kept."}}, nil
	}
	return operation, err
}

func (p *callPane) close() {
	p.chosen = control.Activity{}
	p.content.Hidden = true
	p.changed()
}

func (p *callPane) draw(operation control.Operation) {
	call := p.chosen
	outcome, _, colour := outcomeOf(call)
	if call.Status == "ok" {
		colour = look.Good
	}
	if operation.UndoneBy != "" {
		outcome, colour = "undone", look.Muted
	}
	buttons := look.Row(4, bareIconButton(theme.CancelIcon(), p.close))
	if call.Undoable {
		undo := primaryButton("Undo", func() { p.window.undo(call.OperationID) })
		undo.Icon = theme.ContentUndoIcon()
		buttons.Objects = slices.Insert(buttons.Objects, 0, fyne.CanvasObject(container.NewCenter(undo)))
	}
	title := look.NewLine(p.window.withShortPaths(callTitle(call)), look.Strong)
	badge := look.Inset(0, 0, 0, 4, pill(outcome, colour))
	facts := joinDots(call.Client, formatTime(call.Time), formatDuration(call))
	caption := look.Middle(look.NewLine(facts, look.Caption))
	head := look.Between(nil, look.Column(4, title, look.Between(badge, caption, nil)), buttons)
	body := listing.NewPlainView(callSections(call, operation)...)
	look.Fill(p.content, look.Under(look.Inset(2, 2, 0, 0, head), 4, body))
}

// operationSections show a command, which may be empty, and what its operation changed.
func operationSections(command string, operation control.Operation) []listing.Section {
	preview := control.Preview{Command: command, Diff: operation.Diff}
	var git []string
	for _, file := range operation.Files {
		if file.Repository {
			git = append(git, withDetails(file.Change, file)...)
		} else {
			preview.Files = append(preview.Files, file.Change)
		}
	}
	return append(listing.Preview(preview), listing.Notes("Git", git), listing.Notes("Notes", operation.Notes))
}

func callSections(call control.Activity, operation control.Operation) []listing.Section {
	var secrets, facts []string
	for _, secret := range call.Sensitive {
		secrets = append(secrets, fmt.Sprintf("%s in the %s (%s)", withSpaces(secret.Kind), secret.In, secret.Severity))
	}
	addFact := func(name, value string) {
		if value != "" {
			facts = append(facts, fmt.Sprintf("%-11s %s", name, value))
		}
	}
	addFact("tool", call.Tool)
	addFact("decided by", call.DecidedBy)
	addFact("operation", call.OperationID)
	addFact("request", call.RequestID)
	if len(operation.Files) > 0 {
		call.Targets = nil
	}
	return append(operationSections(call.Command, operation),
		listing.Notes("Secrets that passed, and were not recorded", secrets),
		listing.Notes("Targets", call.Targets),
		listing.Notes("Summary", wording.ListOf(call.Summary)),
		listing.Notes("The call", facts))
}

func (w *Window) callRecord(call control.Activity) record {
	row := record{
		title:  w.withShortPaths(callTitle(call)),
		detail: joinDots(formatTime(call.Time), call.Client, call.Tool, formatDuration(call)),
	}
	var outcome string
	outcome, row.icon, row.colour = outcomeOf(call)
	switch {
	case call.Severity != "":
		row.flag, row.flagColour = "secret", look.Caution
	case call.Status != "ok":
		row.flag, row.flagColour = outcome, row.colour
	}
	if call.Undoable {
		row.undo = func() { w.undo(call.OperationID) }
	}
	return row
}

func callTitle(call control.Activity) string { return cmp.Or(call.Summary, call.Command, call.Tool) }

func outcomeOf(call control.Activity) (word string, _ fyne.Resource, colour fyne.ThemeColorName) {
	switch fault.Code(call.Status) {
	case "ok":
		switch {
		case call.Command != "":
			return "done", look.Terminal, look.Good
		case call.OperationID != "":
			return "done", theme.DocumentCreateIcon(), look.Accent
		}
		return "done", theme.VisibilityIcon(), look.Muted
	case fault.ApprovalPending:
		return "asked", theme.QuestionIcon(), look.Caution
	case fault.Denied:
		return call.Status, look.Shield, look.Caution
	case fault.Cancelled:
		return call.Status, theme.CancelIcon(), look.Muted
	default:
		return withSpaces(call.Status), theme.CancelIcon(), look.Bad
	}
}

func formatDuration(call control.Activity) string {
	if call.DurationMS >= 1000 {
		return fmt.Sprintf("%.1f s", float64(call.DurationMS)/1000)
	}
	return fmt.Sprint(call.DurationMS, " ms")
}
