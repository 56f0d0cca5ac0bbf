package patch

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/host/text/textfile"
)

// Create gives the content of a new file.
func (f *File) Create() ([]byte, error) {
	var content []byte
	for _, hunk := range f.hunks {
		for _, line := range hunk.lines {
			if line.kind != '+' && strings.TrimSpace(line.text) != "" {
				return nil, fault.Errorf(fault.InvalidArgument,
					"the new file %s has a line that does not start with +: %.80q", f.NewPath, line.text)
			}
			content = line.appendTo(content)
		}
	}
	return content, nil
}

func (c hunkLine) appendTo(content []byte) []byte {
	content = append(content, c.text...)
	if c.noNewline {
		return content
	}
	return append(content, '\n')
}

// Apply gives the file's bytes after the patch. A hunk goes to the one place
// that its context matches. Line numbers choose between places only if the
// patch is known to be made from these very bytes: by git's index line, or
// because the caller says so.
func (f *File) Apply(raw []byte, madeFromThis bool) ([]byte, error) {
	if f.namesBlob(raw) {
		if patched, ok := f.applyExactly(raw); ok {
			return patched, nil
		}
		madeFromThis = true
	}
	doc, err := textfile.Parse(raw, "")
	if err != nil {
		return nil, err
	}
	// With autocrlf, git diffs the text as it would store it.
	madeFromThis = madeFromThis || f.namesBlob(bytes.ReplaceAll(raw, []byte("\r\n"), []byte("\n")))
	place := newPlacer(doc, madeFromThis)
	edits := make([]textfile.Edit, len(f.hunks))
	for i, h := range f.hunks {
		first, err := place.find(&h)
		if err != nil {
			err.Message = fmt.Sprintf("hunk %d of %s (line %d of the patch) %s", i+1, f.OldPath, h.line, err.Message)
			return nil, err
		}
		edits[i] = place.edit(&h, first)
	}
	slices.SortStableFunc(edits, func(a, b textfile.Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	for i := 1; i < len(edits); i++ {
		if edits[i].Start < edits[i-1].End {
			line := 1 + strings.Count(doc.Text[:edits[i].Start], "\n")
			return nil, fault.Errorf(fault.Conflict, "two hunks change line %d of %s", line, f.OldPath).
				WithHint("Join them into one hunk.")
		}
	}
	return doc.Apply(edits)
}

// namesBlob reports whether the patch's index line has git's hash of this content.
func (f *File) namesBlob(content []byte) bool {
	const shortest = 7
	if len(f.blob) < shortest {
		return false
	}
	hash := sha1.New()
	_, _ = fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return strings.HasPrefix(hex.EncodeToString(hash.Sum(nil)), f.blob)
}

// applyExactly follows git's own diff to the byte, so that it can change line
// endings or a BOM too.
func (f *File) applyExactly(raw []byte) (patched []byte, ok bool) {
	lines := slices.Collect(bytes.Lines(raw))
	next := 0
	for _, h := range f.hunks {
		old := h.side('-')
		first := h.statedStart(len(old))
		if first < next || first > len(lines)-len(old) {
			return nil, false
		}
		for i, line := range old {
			if !bytes.Equal(line.appendTo(nil), lines[first+i]) {
				return nil, false
			}
		}
		patched = append(patched, bytes.Join(lines[next:first], nil)...)
		for _, line := range h.side('+') {
			patched = line.appendTo(patched)
		}
		next = first + len(old)
	}
	return append(patched, bytes.Join(lines[next:], nil)...), true
}

// statedStart is the index of the line at which the header puts the hunk; it is
// negative if there is none.
func (h *hunk) statedStart(oldLines int) int {
	if oldLines == 0 {
		return h.oldStart // an insertion names the line before it
	}
	return h.oldStart - 1
}
