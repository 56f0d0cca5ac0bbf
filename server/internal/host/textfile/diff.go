package textfile

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	udiff "github.com/aymanbagabas/go-udiff"
)

// Diff is the unified diff of two texts, or "" if they are the same.
func Diff(oldLabel, newLabel, before, after string) string {
	const contextLines = 3
	diff, _ := udiff.ToUnified(Quoted(oldLabel), Quoted(newLabel), before, lineEdits(before, after), contextLines) // fails only for overlapping edits
	return diff
}

// Quoted quotes a path that has control characters, so that it cannot forge a line.
func Quoted(path string) string {
	if strings.ContainsFunc(path, unicode.IsControl) {
		return strconv.Quote(path)
	}
	return path
}

// lineEdits finds the lines that differ. udiff gives up after a hundred
// differences, so a long text is first cut at lines that both sides have once.
func lineEdits(before, after string) (edits []Edit) {
	const fewLines = 50
	start := strings.LastIndexByte(before[:commonPrefix(before, after)], '\n') + 1
	before, after = before[start:], after[start:]
	if _, tail, ok := strings.Cut(before[len(before)-commonSuffix(before, after):], "\n"); ok {
		before, after = before[:len(before)-len(tail)], after[:len(after)-len(tail)]
	}
	var cuts []cut
	if strings.Count(before, "\n") > fewLines {
		cuts = sharedLines(before, after)
	}
	var from cut
	for _, to := range append(cuts, cut{len(before), len(after)}) {
		if left, right := before[from.before:to.before], after[from.after:to.after]; left != right {
			for _, edit := range udiff.Lines(left, right) {
				edits = append(edits, Edit{Start: start + from.before + edit.Start, End: start + from.before + edit.End, New: edit.New})
			}
		}
		from = to
	}
	return edits
}

// cut is where one line starts in two texts.
type cut struct{ before, after int }

// sharedLines is the longest run, in order in both texts, of lines that each has once.
func sharedLines(before, after string) []cut {
	inBefore, inAfter := uniqueLines(before), uniqueLines(after)
	type link struct {
		cut
		previous *link
	}
	var ends []*link // of the best run of each length
	for line := range strings.Lines(before) {
		here := &link{cut: cut{inBefore[line] - 1, inAfter[line] - 1}}
		if here.before < 0 || here.after < 0 {
			continue
		}
		length, _ := slices.BinarySearchFunc(ends, here, func(a, b *link) int { return a.after - b.after })
		if length > 0 {
			here.previous = ends[length-1]
		}
		ends = slices.Replace(ends, length, min(length+1, len(ends)), here)
	}
	cuts := make([]cut, len(ends))
	for i := len(ends) - 1; i >= 0; i-- {
		if cuts[i] = ends[i].cut; i > 0 {
			ends[i-1] = ends[i].previous
		}
	}
	return cuts
}

// uniqueLines maps a line to 1 plus its offset, or to -1 if it is repeated.
func uniqueLines(text string) map[string]int {
	offsets, offset := map[string]int{}, 1
	for line := range strings.Lines(text) {
		if offsets[line] == 0 {
			offsets[line] = offset
		} else {
			offsets[line] = -1
		}
		offset += len(line)
	}
	return offsets
}
