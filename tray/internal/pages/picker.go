//go:build !headless

package pages

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// picks says which of an operation's paths are to be restored.
type picks map[string]bool

// set picks a path or leaves it out. As on the server, picking a folder picks all in it, so
// leaving a file out also leaves out the folders above it.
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

func (w *Window) pickFiles(operation control.Operation) {
	usual := usualPicks(operation)
	picked := maps.Clone(usual)
	restore := primaryButton("", func() {
		request := control.UndoRequest{OperationID: operation.ID, Paths: picked.paths()}
		done := "Took back " + look.Count(len(request.Paths), "change") + "."
		if maps.Equal(picked, usual) {
			request.Paths = nil
		}
		w.sendUndo(request, done)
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
	newRow := func() fyne.CanvasObject {
		return look.Between(widget.NewCheck("", nil), look.NewLine("", look.Style{}), nil)
	}
	setRow := func(index int, row fyne.CanvasObject) {
		parts, file := row.(*fyne.Container).Objects, operation.Files[index]
		line := w.withShortPaths(file.UndoLine)
		if file.Late {
			line += " (perhaps yours: changed after the command had stopped)"
		}
		parts[0].(*look.Line).SetText(line)
		check := parts[1].(*widget.Check)
		check.Checked, check.OnChanged = picked[file.Path], func(bool) { toggle(index) }
		check.Refresh()
	}
	list = widget.NewList(func() int { return len(operation.Files) }, newRow, setRow)
	list.OnSelected = func(index int) {
		list.UnselectAll()
		toggle(index)
	}
	recount()
	heading := look.Column(0, look.Between(every, look.Middle(outcome), nil), widget.NewSeparator())
	w.openModal("Which changes should be taken back?",
		"These files changed while the command ran, so some may be your own work. What is deleted goes to the trash.",
		look.Card(look.Pad(4, 4, look.Under(heading, 0, list))), 440, "Cancel", restore)
}
