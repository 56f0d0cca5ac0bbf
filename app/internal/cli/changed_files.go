package cli

import (
	"fmt"
	"math"
	"strings"

	"deskhand/server/control"
)

// lineWriter is say or note.
type lineWriter func(format string, args ...any)

// How many of the files that are taken back a list names. A dry run is there to name them all.
const (
	previewLines = 40
	allLines     = math.MaxInt
)

func isTakenBack(file control.ChangedFile) bool { return file.Undo != control.UndoLeaves }

// isBlocked says that a file is left, and that naming it would not help.
func isBlocked(file control.ChangedFile) bool {
	return file.Left == control.LeftInConflict || file.Left == control.LeftExpired || file.Left == control.LeftMovedOn
}

// printFiles lists what an undo or a rewind does. Repositories and what is left come last, where
// they are seen, and are never cut short.
func printFiles(line lineWriter, files []control.ChangedFile, most int) {
	var plain, repositories, left []control.ChangedFile
	for _, file := range files {
		switch {
		case !isTakenBack(file):
			left = append(left, file)
		case file.Repository:
			repositories = append(repositories, file)
		default:
			plain = append(plain, file)
		}
	}
	for _, file := range plain[:min(len(plain), most)] {
		line("    %s", file.UndoLine)
	}
	if len(plain) > most {
		line("    and %d more, which --dry-run lists", len(plain)-most)
	}
	for _, file := range repositories {
		line("    %s", file.UndoLine)
		for _, detail := range file.Details {
			line("        %s", detail)
		}
	}
	for _, file := range left {
		line("    %s", file.UndoLine)
	}
}

// firstFew gives "a, b, c and 7 more".
func firstFew(names []string) string {
	const most = 3
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
