//go:build !headless

package listing

import (
	"strings"

	"deskhand/server/control"
)

// Preview gives the sections that show what a call would do, or has done.
func Preview(preview control.Preview) []Section {
	var sections []Section
	if len(preview.Steps) > 0 {
		sections = append(sections, List("Steps", preview.Steps))
	}
	if preview.Dir != "" {
		sections = append(sections, Value("In the folder", preview.Dir))
	}
	if preview.Command != "" {
		sections = append(sections, Text("Command", preview.Command))
	}
	if len(preview.Files) > 0 && !diffSaysAll(preview) {
		sections = append(sections, List("Files", preview.Files))
	}
	if preview.Diff != "" {
		sections = append(sections, Diff("Changes", preview.Diff))
	}
	return sections
}

// diffSaysAll reports that the list of files only repeats the diff's header.
func diffSaysAll(preview control.Preview) bool {
	path, changed := strings.CutPrefix(preview.Files[0], "change ")
	return len(preview.Files) == 1 && changed && strings.HasPrefix(preview.Diff, "--- "+path+"\n+++ "+path+"\n")
}
