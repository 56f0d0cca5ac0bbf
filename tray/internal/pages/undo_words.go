//go:build !headless

package pages

import (
	"strings"

	"deskhand/server/control"
)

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
	if file.Left != "" {
		return []string{file.UndoLine}
	}
	return withDetails(file.UndoLine, file)
}
