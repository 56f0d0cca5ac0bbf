//go:build !headless

package pages

import (
	"context"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

// undo takes a call back. A command's changes are only known from watching the workspace, so
// they may include the user's own edits. For those the user picks the files.
func (w *Window) undo(operationID string) {
	fetch := func(ctx context.Context) (control.Operation, error) {
		return w.link.Client.Operation(ctx, operationID)
	}
	link.Request(w.link, "undo it", fetch, func(operation control.Operation) {
		if operation.WhileRan {
			w.previewUndo(operation.ID)
		} else {
			w.sendUndo(control.UndoRequest{OperationID: operation.ID}, "Undone: "+operation.Summary)
		}
	})
}

func (w *Window) previewUndo(operationID string) {
	dryRun := func(ctx context.Context, paths []string) (undoPlan, error) {
		all, err := w.link.Client.Undo(ctx, control.UndoRequest{OperationID: operationID, Paths: paths, DryRun: true})
		if err != nil {
			return undoPlan{}, err
		}
		return undoPlan{files: all[0].Files, notes: all[0].Warnings, needsPaths: all[0].Error != nil}, nil
	}
	carryOut := func(ctx context.Context, seen undoPlan) (report func(), _ error) {
		all, err := w.link.Client.Undo(ctx, control.UndoRequest{OperationID: operationID, Paths: seen.paths})
		return func() { w.reportUndo(all, "Undone: "+pastOutcome(seen.files)+".") }, err
	}
	w.pickChanges(takeBack{
		title: "Which changes should be taken back?",
		explanation: "These files changed while the command ran, so some may be your own work. " +
			"You can undo this in turn.",
		verb:     "Take back",
		dryRun:   dryRun,
		carryOut: carryOut,
	})
}

func (w *Window) sendUndo(request control.UndoRequest, done string) {
	send := func(ctx context.Context) ([]control.Undone, error) {
		return w.link.Client.Undo(ctx, request)
	}
	link.Request(w.link, "undo it", send, func(all []control.Undone) {
		w.closeModal()
		w.reportUndo(all, done)
	})
}

// reportUndo says done, unless something was left.
func (w *Window) reportUndo(all []control.Undone, done string) {
	var left []string
	for _, operation := range all {
		if operation.Error != nil {
			left = append(left, asSentence(operation.Error.Message))
		}
		left = append(left, operation.Warnings...)
	}
	details := w.withShortPaths(strings.Join(left, " "))
	switch {
	case !slices.ContainsFunc(all, func(operation control.Undone) bool { return operation.UndoID != "" }):
		w.showToast("Nothing was changed. "+details, look.Caution)
	case len(left) > 0:
		w.showToast("Undone, but not all of it. "+details, look.Caution)
	default:
		w.showToast(done, look.Good)
	}
}

// undoSince lists what agents changed lately, and asks before taking it all back.
func (w *Window) undoSince(span time.Duration) {
	request := control.UndoRequest{Since: time.Now().Add(-span)}
	dryRun := func(ctx context.Context) ([]control.Undone, error) {
		return w.link.Client.Undo(ctx, control.UndoRequest{Since: request.Since, DryRun: true})
	}
	link.Request(w.link, "list the changes", dryRun, func(operations []control.Undone) {
		if len(operations) == 0 {
			w.showToast("No change that agents made since "+formatMinute(request.Since)+" still stands.", look.Good)
			return
		}
		request.Listed = control.ListedIn(operations)
		count := look.Count(len(operations), "operation")
		explanation := "This will " + control.OutcomeOf(operations) +
			". Later edits to other lines stay, and a file whose later work conflicts is left."
		var buttons []fyne.CanvasObject
		if control.OutcomeOf(operations) != control.UndoOutcome(nil) {
			undo := func() { w.sendUndo(request, "Took back "+count+".") }
			buttons = append(buttons, primaryButton("Undo "+count, undo))
		}
		list := listing.NewView(sinceSections(operations)...)
		w.openModal("Take back "+count+"?", explanation, list, 460, "Cancel", buttons...)
	})
}

// sinceSections show one plan: first what it leaves, then what it does, then the operations that it covers.
func sinceSections(operations []control.Undone) []listing.Section {
	var left, notes, changes, summaries []string
	for _, operation := range operations {
		leftBefore := len(left)
		for _, file := range operation.Files {
			if file.Left != "" {
				left = append(left, undoLines(file)...)
			} else {
				changes = append(changes, undoLines(file)...)
			}
		}
		if operation.Error != nil && len(left) == leftBefore { // else its files have said why
			left = append(left, operation.Error.Message)
		}
		notes = append(notes, operation.Warnings...)
		summary := operation.Summary
		switch {
		case operation.Error != nil:
			summary += " (not all of it can be taken back)"
		case operation.WhileRan:
			summary += " (some of its changes may be your own work)"
		}
		summaries = append(summaries, summary)
	}
	return []listing.Section{
		listing.Notes("Left in place", left),
		listing.Notes("Notes", notes),
		listing.Notes("Taken back", changes),
		listing.List("Operations, newest first", summaries),
	}
}
