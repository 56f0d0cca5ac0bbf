//go:build !headless

package tray

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

// undo takes a call back. What a command changed is only known from watching
// the workspace, and may hold the user's own edits, so the user picks from it.
func (u *ui) undo(operationID string) {
	ask(u.link, "undo it", func(ctx context.Context) (control.Operation, error) {
		return u.client.Operation(ctx, operationID)
	},
		func(operation control.Operation) {
			if operation.WhileRan {
				u.pickFiles(operation)
			} else {
				u.takeBack(control.UndoRequest{OperationID: operation.ID}, "Undone: "+operation.Summary)
			}
		})
}

func (u *ui) takeBack(request control.UndoRequest, done string) {
	ask(u.link, "undo it", func(ctx context.Context) ([]control.Undone, error) {
		return u.client.Undo(ctx, request)
	}, func(all []control.Undone) {
		u.window.closeModal()
		if problems := undoProblems(all); problems != "" {
			u.window.tell(problems, look.Caution)
		} else {
			u.window.tell(done, look.Good)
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
			problems = append(problems, sentence("not undone: "+operation.Summary+": "+operation.Error.Message))
		}
	}
	if len(problems) == 0 {
		return ""
	}
	return fmt.Sprintf("Took back %d of %s. %s", undone, look.Count(len(all), "operation"), strings.Join(problems, " "))
}

// picks says which of an operation's paths are to be restored.
type picks map[string]bool

// set keeps in step with what the server does: restoring a folder restores all in it.
func (p picks) set(path string, on bool) {
	within := func(folder, path string) bool { return strings.HasPrefix(path, folder+string(filepath.Separator)) }
	for other := range p {
		if other == path || within(path, other) || !on && within(other, path) {
			p[other] = on
		}
	}
}

func (p picks) paths() (paths []string) {
	for path, on := range p {
		if on {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// usualPicks are those that an undo takes back if no paths are named.
func usualPicks(operation control.Operation) picks {
	picked := picks{}
	for _, file := range operation.Files {
		picked[file.Path] = !operation.Job // a job runs for long, and most of what changed may be the user's
	}
	for _, file := range operation.Files {
		if file.Late {
			picked.set(file.Path, false)
		}
	}
	return picked
}

func (p picks) outcome(files []control.ChangedFile) string {
	return control.UndoOutcome(slices.DeleteFunc(slices.Clone(files), func(file control.ChangedFile) bool {
		return !p[file.Path]
	}))
}

func (u *ui) pickFiles(operation control.Operation) {
	usual := usualPicks(operation)
	picked := maps.Clone(usual)
	restore := primary("", func() {
		request := control.UndoRequest{OperationID: operation.ID, Paths: picked.paths()}
		done := "Took back " + look.Count(len(request.Paths), "change") + "."
		if maps.Equal(picked, usual) {
			request.Paths = nil
		}
		u.takeBack(request, done)
	})
	outcome := look.NewLine("", look.Strong)
	var list *widget.List
	var every *widget.Check
	recount := func() {
		count := len(picked.paths())
		every.Checked = count == len(picked)
		every.Partial = count > 0 && count < len(picked)
		every.Refresh()
		outcome.SetText("This will " + picked.outcome(operation.Files) + ".")
		restore.SetText("Take back " + look.Count(count, "change"))
		restore.Enable()
		if count == 0 {
			restore.Disable()
		}
		list.Refresh()
	}
	every = widget.NewCheck("", func(on bool) {
		for path := range picked {
			picked[path] = on
		}
		recount()
	})
	toggle := func(index int) {
		path := operation.Files[index].Path
		picked.set(path, !picked[path])
		recount()
	}
	list = widget.NewList(func() int { return len(operation.Files) },
		func() fyne.CanvasObject {
			return look.Between(widget.NewCheck("", nil), look.NewLine("", look.Style{}), nil)
		},
		func(index int, row fyne.CanvasObject) {
			parts, file := row.(*fyne.Container).Objects, operation.Files[index]
			line := u.withShortPaths(file.UndoLine)
			if file.Late {
				line += " (perhaps yours: changed after the command had stopped)"
			}
			parts[0].(*look.Line).SetText(line)
			check := parts[1].(*widget.Check)
			check.Checked, check.OnChanged = picked[file.Path], func(bool) { toggle(index) }
			check.Refresh()
		})
	list.OnSelected = func(index int) {
		list.UnselectAll()
		toggle(index)
	}
	recount()
	heading := look.Column(0, look.Between(every, look.Middle(outcome), nil), widget.NewSeparator())
	u.window.openModal("Which changes should be taken back?",
		"These files changed while the command ran, so some may be your own work. What is deleted goes to the trash.",
		look.Card(look.Pad(4, 4, look.Under(heading, 0, list))), 440, "Cancel", restore)
}

// undoSince lists what agents changed lately, and asks before taking it all back.
func (u *ui) undoSince(span time.Duration) {
	request := control.UndoRequest{Since: time.Now().Add(-span)}
	ask(u.link, "list the changes", func(ctx context.Context) ([]control.Undone, error) {
		return u.client.Undo(ctx, control.UndoRequest{Since: request.Since, DryRun: true})
	}, func(operations []control.Undone) {
		if len(operations) == 0 {
			u.window.tell("Agents have changed no file since "+minute(request.Since)+".", look.Good)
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
		u.window.openModal("Take back "+count+"?", explanation, listing.NewView(sections...), 460,
			"Cancel", primary("Undo "+count, func() { u.takeBack(request, "Took back "+count+".") }))
	})
}
