package patch

import (
	"slices"
	"strings"

	"deskhand/server/fault"
	"deskhand/server/internal/host/text/textfile"
)

// placer finds where hunks belong in a file.
type placer struct {
	doc          *textfile.Document
	exact        *view
	loose        *view // without spaces at the ends of lines; made when needed
	trustNumbers bool
	previousEnd  int // the line after the last hunk
}

func newPlacer(doc *textfile.Document, trustNumbers bool) *placer {
	return &placer{doc: doc, exact: newView(doc.Text, ""), trustNumbers: trustNumbers}
}

// plain is a patch line as Document.Text would have it.
func plain(line hunkLine) string {
	return strings.TrimPrefix(strings.TrimSuffix(line.text, "\r"), "\uFEFF") + "\n"
}

// find gives the index of the hunk's first line. An error's message is worded to
// follow the hunk's name.
func (p *placer) find(h *hunk) (int, *fault.Error) {
	old := h.side('-')
	var joined strings.Builder
	for _, line := range old {
		joined.WriteString(plain(line))
	}
	atEnd := h.atEnd || slices.ContainsFunc(h.lines, func(c hunkLine) bool { return c.noNewline })
	first, err := p.locate(h, joined.String(), len(old), atEnd)
	p.previousEnd = first + len(old)
	return first, err
}

func (p *placer) locate(h *hunk, wanted string, lines int, atEnd bool) (int, *fault.Error) {
	if stated := h.statedStart(lines); p.trustNumbers && p.exact.hasAt(wanted, stated) {
		return stated, nil
	}
	from, err := p.pastAnchors(h)
	switch {
	case err != nil:
		return 0, err
	case lines == 0:
		return p.placeInsertion(h, from)
	case atEnd && p.exact.hasAt(wanted, p.exact.count()-lines):
		return p.exact.count() - lines, nil
	}
	found := p.search(p.exact, h, wanted, from)
	if len(found) == 0 {
		if p.loose == nil {
			p.loose = newView(p.doc.Text, " \t")
		}
		found = p.search(p.loose, h, wanted, from)
	}
	switch len(found) {
	case 1:
		return found[0], nil
	case 0:
		return 0, fault.Errorf(fault.NoMatch, "does not match the file").
			WithHint("%s", textfile.Nearest(p.doc.Text, wanted))
	}
	for i := range found {
		found[i]++
	}
	return 0, fault.Errorf(fault.Ambiguous, "matches at lines %s", textfile.ListLines(found)).
		WithHint("Add context lines until one place is left. If the line numbers are exact, give the file's sha256 " +
			"in expected_files.")
}

// search prefers places after the previous hunk, but allows hunks out of order.
func (p *placer) search(v *view, h *hunk, wanted string, from int) []int {
	if len(h.anchors) > 0 {
		// An anchor names the enclosing block: the nearest place is meant. The
		// hunk may repeat the anchor as its first line.
		return v.places(wanted, from-1, 1)
	}
	if found := v.places(wanted, from, textfile.ListedLines+1); len(found) > 0 {
		return found
	}
	return v.places(wanted, 0, textfile.ListedLines+1)
}

// pastAnchors gives the line after the hunk's last anchor, or after the previous hunk.
func (p *placer) pastAnchors(h *hunk) (int, *fault.Error) {
	from := p.previousEnd
	for i, anchor := range h.anchors {
		found := p.exact.anchorLines(anchor, from)
		if len(found) == 0 && i == 0 {
			found = p.exact.anchorLines(anchor, 0)
		}
		switch {
		case len(found) == 0:
			return 0, fault.Errorf(fault.NoMatch, "follows %.80q, which is not a line of the file", anchor).
				WithHint("%s", textfile.Nearest(p.doc.Text, anchor))
		case len(found) > 1 && i == 0:
			// Such an anchor proves nothing; the context alone must decide.
			h.anchors, h.appends = nil, false
			return found[0], nil
		}
		from = found[0] + 1
	}
	return from, nil
}

func (p *placer) placeInsertion(h *hunk, from int) (int, *fault.Error) {
	switch {
	case len(h.anchors) > 0 && !h.atEnd:
		return from, nil
	case h.oldStart == 0:
		return 0, nil
	case h.appends || h.atEnd || p.exact.count() == 0:
		return p.exact.count(), nil
	}
	return 0, fault.Errorf(fault.Ambiguous, "has no context to place it by").
		WithHint("Add unchanged lines round it. If the line numbers are exact, give the file's sha256 " +
			"in expected_files.")
}

// edit turns a placed hunk into an edit of the lines that it changes. Context
// is left out, so that two hunks may share it.
func (p *placer) edit(h *hunk, first int) textfile.Edit {
	lines, text := h.lines, p.doc.Text
	for len(lines) > 0 && lines[0].kind == ' ' {
		lines = lines[1:]
		first++
	}
	for len(lines) > 0 && lines[len(lines)-1].kind == ' ' {
		lines = lines[:len(lines)-1]
	}
	var replacement strings.Builder
	next := first
	finalNewline := text == "" || strings.HasSuffix(text, "\n")
	for _, line := range lines {
		switch line.kind {
		case '+':
			replacement.WriteString(plain(line))
		case ' ':
			replacement.WriteString(p.exact.line(next) + "\n")
			next++
		default:
			next++
		}
		if line.noNewline {
			finalNewline = line.kind == '-'
		}
	}
	edit := textfile.Edit{
		Start: min(p.exact.starts[first], len(text)),
		End:   min(p.exact.starts[next], len(text)),
		New:   replacement.String(),
	}
	if next < p.exact.count() || edit.New == "" {
		return edit
	}
	if p.exact.starts[first] > len(text) { // it follows a last line that has no ending
		edit.New = "\n" + edit.New
	}
	if !finalNewline {
		edit.New = strings.TrimSuffix(edit.New, "\n")
	}
	return edit
}
