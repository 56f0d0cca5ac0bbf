package textfile

import (
	"fmt"
	"strings"
)

const (
	shortDiffBytes = 3000
	shortLineBytes = 240
)

// ShortDiff cuts a diff to what confirms an edit. It leaves out new and deleted
// files' lines, which the client has just sent or no longer needs.
func ShortDiff(diff string) string {
	var short strings.Builder
	lines := strings.SplitAfterN(diff, "\n", shortDiffBytes)
	wholeFile, from, consumed := false, 0, 0
	for i, line := range lines {
		next := ""
		if i+1 < len(lines) {
			next = lines[i+1]
		}
		if strings.HasPrefix(line, "--- ") && strings.HasPrefix(next, "+++ ") {
			wholeFile = line == "--- /dev/null\n" || next == "+++ /dev/null\n"
		}
		if wholeFile {
			consumed += len(line)
			continue
		}
		if short.Len() > shortDiffBytes || i == shortDiffBytes-1 {
			fmt.Fprintf(&short, "… and %d more lines of diff\n", strings.Count(diff[consumed:], "\n"))
			break
		}
		// A long line and its replacement are both shown around their first difference.
		switch {
		case strings.HasPrefix(line, "-"):
			from = firstDifference(line, lines[i+1:min(i+3, len(lines))])
		case !strings.HasPrefix(line, "+") && !strings.HasPrefix(line, `\`):
			from = 0
		}
		consumed += len(line)
		if line != "" {
			short.WriteString(line[:1] + ClipLine(line[1:], from) + "\n")
		}
	}
	return short.String()
}

func firstDifference(removed string, following []string) (at int) {
	for _, added := range following {
		if strings.HasPrefix(added, "+") {
			for at+1 < min(len(removed), len(added)) && removed[at+1] == added[at+1] {
				at++
			}
			break
		}
	}
	return at
}

// ClipLine cuts a long line to a window around an offset, and drops its ending.
func ClipLine(line string, at int) string {
	line = strings.TrimSuffix(line, "\n")
	from := max(min(at-shortLineBytes/3, len(line)-shortLineBytes), 0)
	to := min(from+shortLineBytes, len(line))
	window := strings.ToValidUTF8(line[from:to], "")
	if from > 0 {
		window = "…" + window
	}
	if to < len(line) {
		window += "…"
	}
	return window
}
