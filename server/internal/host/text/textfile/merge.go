package textfile

import (
	"bytes"
	"slices"
	"strings"
)

// Merge gives current with the change from base to wanted made in it too. It
// fails if both change the same line, or if the files are not text.
func Merge(base, current, wanted []byte) (merged []byte, ok bool) {
	hasNUL := func(content []byte) bool { return bytes.IndexByte(content, 0) >= 0 }
	if !slices.ContainsFunc([][]byte{base, current, wanted}, hasNUL) {
		if text, ok := mergeLines(string(base), string(current), string(wanted)); ok {
			return []byte(text), true
		}
	}
	return mergeDecoded(base, current, wanted)
}

// mergeDecoded is for UTF-16, and for a file that an editor has saved with other line endings.
func mergeDecoded(base, current, wanted []byte) (merged []byte, ok bool) {
	var documents []*Document
	for _, content := range [][]byte{base, current, wanted} {
		document, err := Parse(content, "")
		if err != nil || document.Strays > 0 {
			return nil, false
		}
		documents = append(documents, document)
	}
	from, now, to := documents[0], documents[1], documents[2]
	text, ok := mergeLines(from.Text, now.Text, to.Text)
	if !ok || from.Text == to.Text || from.Ending != to.Ending {
		return nil, false // the change is one of the very endings or encoding
	}
	merged, err := now.Apply(lineEdits(now.Text, text))
	return merged, err == nil
}

func mergeLines(base, ours, theirs string) (string, bool) {
	edits := slices.Concat(joinTouching(lineEdits(base, ours)), joinTouching(lineEdits(base, theirs)))
	slices.SortStableFunc(edits, func(a, b Edit) int {
		if a.Start != b.Start {
			return a.Start - b.Start
		}
		return a.End - b.End
	})
	edits = slices.Compact(edits)
	var merged strings.Builder
	var at int
	for i, edit := range edits {
		insertsAtSamePlace := i > 0 && edit.Start == edit.End && edits[i-1].Start == edit.Start
		if edit.Start < at || insertsAtSamePlace {
			return "", false
		}
		merged.WriteString(base[at:edit.Start])
		// A last line that has no ending must stay the last.
		if edit.New != "" && merged.Len() > 0 && !strings.HasSuffix(merged.String(), "\n") {
			return "", false
		}
		merged.WriteString(edit.New)
		at = edit.End
	}
	merged.WriteString(base[at:])
	return merged.String(), true
}

// joinTouching makes one edit of a deletion and the insertion that replaces it.
func joinTouching(edits []Edit) (joined []Edit) {
	for _, edit := range edits {
		last := len(joined) - 1
		if last < 0 || joined[last].End != edit.Start {
			joined = append(joined, edit)
			continue
		}
		joined[last].End = edit.End
		joined[last].New += edit.New
	}
	return joined
}
