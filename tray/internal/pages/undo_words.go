//go:build !headless

package pages

import (
	"strings"

	"deskhand/server/control"
)

// leftReasons say why an undo leaves a file.
var leftReasons = map[control.LeftBecause]string{
	control.LeftUnsure:     "it changed during a job or after a crash, so perhaps by you",
	control.LeftInUse:      "another program is still writing to it",
	control.LeftInConflict: "later work conflicts with taking it back",
	control.LeftExpired:    "its earlier content is no longer kept",
}

var pastTense = strings.NewReplacer(
	string(control.UndoDeletes), "deleted",
	string(control.UndoRestores), "restored",
	string(control.UndoMovesBack), "moved back",
)

// pastOutcome is control.UndoOutcome for what has been done.
func pastOutcome(files []control.ChangedFile) string {
	return pastTense.Replace(control.UndoOutcome(files))
}

// withDetails is a file's line, and under it the details that a repository has.
func withDetails(line string, file control.ChangedFile) []string {
	lines := []string{line}
	for _, detail := range file.Details {
		lines = append(lines, "  "+detail)
	}
	return lines
}

// undoLines say what a plan does to a file.
func undoLines(file control.ChangedFile) []string {
	if reason, isLeft := leftReasons[file.Left]; isLeft {
		return []string{"leave " + file.Path + " (" + reason + ")"}
	}
	return withDetails(file.UndoLine, file)
}
