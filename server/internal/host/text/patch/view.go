package patch

import (
	"slices"
	"strings"
)

const (
	scansBeforeIndex = 64 // how many lines are sought by scanning before an index is made
	maxRareCount     = 32 // how often a line may occur for its places to be tried one by one
	// BytesPerLine is about the memory that placing hunks takes for each line of a file.
	BytesPerLine = 100
)

// view is a text with an LF before and after every line, so that one
// substring search finds a run of whole lines.
type view struct {
	text   string
	starts []int // of the LF before each line, and of the last LF
	trim   string
	// index gives the numbers of the lines with each text, ignoring spaces at their ends.
	// It costs as much as several scans, so it is made only after a number of those.
	index map[string][]int
	scans int
}

func newView(text, trim string) *view {
	v := &view{starts: make([]int, 1, strings.Count(text, "\n")+2), trim: trim}
	var joined strings.Builder
	joined.Grow(len(text) + 2)
	joined.WriteByte('\n')
	for line := range strings.Lines(text) {
		joined.WriteString(strings.TrimRight(line, "\n"+trim))
		v.starts = append(v.starts, joined.Len())
		joined.WriteByte('\n')
	}
	v.text = joined.String()
	return v
}

func (v *view) count() int { return len(v.starts) - 1 }

func (v *view) line(index int) string { return v.text[v.starts[index]+1 : v.starts[index+1]] }

// linesLike lists the lines, from a given one on, that equal text apart from spaces at their ends.
func (v *view) linesLike(text string, from int) (lines []int, indexed bool) {
	if v.index == nil {
		v.scans++
		if v.scans <= scansBeforeIndex {
			return nil, false
		}
		v.index = make(map[string][]int, v.count())
		for line := range v.count() {
			key := strings.TrimSpace(v.line(line))
			v.index[key] = append(v.index[key], line)
		}
	}
	lines = v.index[strings.TrimSpace(text)]
	first, _ := slices.BinarySearch(lines, from)
	return lines[first:], true
}

// places lists the first few lines, from a given one on, at which wanted stands.
func (v *view) places(wanted string, from, most int) (found []int) {
	needle := newView(wanted, v.trim)
	for offset := range needle.count() {
		// A line that is rare enough leaves less to compare than a scan would.
		lines, indexed := v.linesLike(needle.line(offset), from+offset)
		if !indexed || len(lines) > maxRareCount {
			continue
		}
		for _, line := range lines {
			if len(found) < most && strings.HasPrefix(v.text[v.starts[line-offset]:], needle.text) {
				found = append(found, line-offset)
			}
		}
		return found
	}
	for at := v.starts[from]; len(found) < most; at++ {
		next := strings.Index(v.text[at:], needle.text)
		if next < 0 {
			break
		}
		at += next
		line, _ := slices.BinarySearch(v.starts, at)
		found = append(found, line)
	}
	return found
}

func (v *view) hasAt(wanted string, line int) bool {
	return line >= 0 && line <= v.count() && strings.HasPrefix(v.text[v.starts[line]:], newView(wanted, v.trim).text)
}

// anchorLines finds up to two lines that are the anchor, or else that contain it.
func (v *view) anchorLines(anchor string, from int) []int {
	if whole, _ := v.linesLike(anchor, from); len(whole) > 0 {
		return whole[:min(2, len(whole))]
	}
	var whole, partial []int
	for line := from; line < v.count() && len(whole) < 2; line++ {
		if text := v.line(line); strings.TrimSpace(text) == anchor {
			whole = append(whole, line)
		} else if len(partial) < 2 && strings.Contains(text, anchor) {
			partial = append(partial, line)
		}
	}
	if len(whole) > 0 {
		return whole
	}
	return partial
}
