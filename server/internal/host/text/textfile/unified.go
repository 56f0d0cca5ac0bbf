package textfile

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

const contextLines = 3

// Diff is the unified diff of two texts, or "" if they are the same. udiff
// could format it too, but counts from the top of the text for every edit.
func Diff(oldLabel, newLabel, before, after string) string {
	hunks := Hunks(before, after)
	if hunks == "" {
		return ""
	}
	return "--- " + Quoted(oldLabel) + "\n+++ " + Quoted(newLabel) + "\n" + hunks
}

// Hunks is Diff without its two lines of names. The texts may be in any encoding whose lines end in LF.
func Hunks(before, after string) string {
	edits := lineEdits(before, after)
	var diff strings.Builder
	var at, oldLines, newLines int // where the last hunk ended, and the lines up to there
	for len(edits) > 0 {
		start := contextStart(before, edits[0].Start)
		passed := strings.Count(before[at:start], "\n")
		var h hunk
		at = start
		for len(edits) > 0 && contextStart(before, edits[0].Start) <= contextEnd(before, at) {
			edit := edits[0]
			edits = edits[1:]
			h.add(' ', before[at:edit.Start])
			h.add('-', before[edit.Start:edit.End])
			h.add('+', edit.New)
			at = edit.End
		}
		end := contextEnd(before, at)
		h.add(' ', before[at:end])
		fmt.Fprintf(&diff, "@@ -%s +%s @@\n%s",
			lineRange(oldLines+passed, h.oldLines), lineRange(newLines+passed, h.newLines), &h.text)
		at = end
		oldLines += passed + h.oldLines
		newLines += passed + h.newLines
	}
	return diff.String()
}

type hunk struct {
	text               strings.Builder
	oldLines, newLines int
}

func (h *hunk) add(mark byte, lines string) {
	for line := range strings.Lines(lines) {
		h.text.WriteByte(mark)
		h.text.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			h.text.WriteString("\n\\ No newline at end of file\n")
		}
		if mark != '+' {
			h.oldLines++
		}
		if mark != '-' {
			h.newLines++
		}
	}
}

// contextStart is where the context starts that ends at an offset.
func contextStart(text string, offset int) int {
	for range contextLines {
		offset = strings.LastIndexByte(text[:max(0, offset-1)], '\n') + 1
	}
	return offset
}

// contextEnd is where the context ends that starts at an offset.
func contextEnd(text string, offset int) int {
	for range contextLines {
		line, _, _ := strings.Cut(text[offset:], "\n")
		offset = min(len(text), offset+len(line)+1)
	}
	return offset
}

func lineRange(passed, count int) string {
	switch count {
	case 0:
		return fmt.Sprint(passed, ",0")
	case 1:
		return strconv.Itoa(passed + 1)
	}
	return fmt.Sprint(passed+1, ",", count)
}

// Quoted quotes a path that has control characters, so that it cannot forge a line.
func Quoted(path string) string {
	if strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}
