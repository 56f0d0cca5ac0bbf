//go:build !headless

package pages

import (
	"context"
	"fmt"
	"strings"
	"time"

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
			w.pickFiles(operation)
		} else {
			w.sendUndo(control.UndoRequest{OperationID: operation.ID}, "Undone: "+operation.Summary)
		}
	})
}

func (w *Window) sendUndo(request control.UndoRequest, done string) {
	send := func(ctx context.Context) ([]control.Undone, error) {
		return w.link.Client.Undo(ctx, request)
	}
	link.Request(w.link, "undo it", send, func(all []control.Undone) {
		w.closeModal()
		if problems := undoProblems(all); problems != "" {
			w.showToast(problems, look.Caution)
		} else {
			w.showToast(done, look.Good)
		}
	})
}

// undoProblems says how far some undos got, or "" if nothing was left.
func undoProblems(all []control.Undone) string {
	var problems []string
	undone := len(all)
	for _, operation := range all {
		problems = append(problems, operation.Warnings...)
		if operation.Error != nil {
			undone--
			problems = append(problems, asSentence("not undone: "+operation.Summary+": "+operation.Error.Message))
		}
	}
	if len(problems) == 0 {
		return ""
	}
	return fmt.Sprintf("Took back %d of %s. %s", undone, look.Count(len(all), "operation"), strings.Join(problems, " "))
}

// undoSince lists what agents changed lately, and asks before taking it all back.
func (w *Window) undoSince(span time.Duration) {
	request := control.UndoRequest{Since: time.Now().Add(-span)}
	dryRun := func(ctx context.Context) ([]control.Undone, error) {
		return w.link.Client.Undo(ctx, control.UndoRequest{Since: request.Since, DryRun: true})
	}
	link.Request(w.link, "list the changes", dryRun, func(operations []control.Undone) {
		if len(operations) == 0 {
			w.showToast("Agents have changed no file since "+formatMinute(request.Since)+".", look.Good)
			return
		}
		var sections []listing.Section
		for _, operation := range operations {
			lines := []string{operation.Summary}
			for _, file := range operation.Files {
				lines = append(lines, file.UndoLine)
			}
			if operation.WhileRan {
				lines = append(lines, "(seen while a command ran: some may be your own work)")
			}
			sections = append(sections, listing.Notes("Operation "+operation.OperationID, lines))
		}
		request.Listed = control.ListedIn(operations)
		count := look.Count(len(operations), "operation")
		explanation := "This will " + control.OutcomeOf(operations) +
			". An operation whose files have changed since is left alone."
		undo := primaryButton("Undo "+count, func() { w.sendUndo(request, "Took back "+count+".") })
		w.openModal("Take back "+count+"?", explanation, listing.NewView(sections...), 460, "Cancel", undo)
	})
}
