package textfile

import (
	"slices"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"
)

// lineEdits finds the lines that differ. udiff gives up after a hundred
// differences, so a long text is first cut at lines that both sides have once.
func lineEdits(before, after string) (edits []Edit) {
	const fewLines = 50
	start := strings.LastIndexByte(before[:commonPrefix(before, after)], '\n') + 1
	before, after = before[start:], after[start:]
	if _, tail, ok := strings.Cut(before[len(before)-commonSuffix(before, after):], "\n"); ok {
		before = before[:len(before)-len(tail)]
		after = after[:len(after)-len(tail)]
	}
	var cuts []cut
	if strings.Count(before, "\n") > fewLines {
		cuts = sharedLines(before, after)
	}
	var from cut
	for _, to := range append(cuts, cut{len(before), len(after)}) {
		offset := start + from.before
		left, right := before[from.before:to.before], after[from.after:to.after]
		if left != right {
			for _, edit := range udiff.Lines(left, right) {
				edits = append(edits, Edit{Start: offset + edit.Start, End: offset + edit.End, New: edit.New})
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
	type link struct {
		cut
		previous *link
	}
	var ends []*link // of the best run of each length
	for _, unique := range uniqueLines(before, after) {
		here := &link{cut: unique}
		length, _ := slices.BinarySearchFunc(ends, here, func(a, b *link) int { return a.after - b.after })
		if length > 0 {
			here.previous = ends[length-1]
		}
		ends = slices.Replace(ends, length, min(length+1, len(ends)), here)
	}
	cuts := make([]cut, len(ends))
	for i := len(ends) - 1; i >= 0; i-- {
		cuts[i] = ends[i].cut
		if i > 0 {
			ends[i-1] = ends[i].previous
		}
	}
	return cuts
}

// uniqueLines lists the lines that each text has once, in the order of before.
func uniqueLines(before, after string) []cut {
	const absent, repeated = -1, -2
	count := strings.Count(before, "\n") + 1
	cuts := make([]cut, 0, count)
	known := make(map[string]int, count)
	var offset int
	for line := range strings.Lines(before) {
		if i, ok := known[line]; ok {
			cuts[i].after = repeated
		} else {
			known[line] = len(cuts)
			cuts = append(cuts, cut{offset, absent})
		}
		offset += len(line)
	}
	offset = 0
	for line := range strings.Lines(after) {
		i, ok := known[line]
		switch {
		case ok && cuts[i].after == absent:
			cuts[i].after = offset
		case ok:
			cuts[i].after = repeated
		}
		offset += len(line)
	}
	return slices.DeleteFunc(cuts, func(c cut) bool { return c.after < 0 })
}
