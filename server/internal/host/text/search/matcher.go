package search

import "bytes"

// matcher is one goroutine's state while it works through a text.
type matcher struct {
	*Pattern
	automaton *automaton
	text      []byte
	found     []int // where each needle occurs next; len(text) for nowhere
}

func (m *matcher) reset(text []byte) {
	m.text = text
	for i := range m.found {
		m.found[i] = -1
	}
}

// candidate finds the first needle at or after from, or gives len(text).
func (m *matcher) candidate(from int) int {
	first := len(m.text)
	for i := range m.needles {
		if m.found[i] < from {
			m.found[i] = from + m.needles[i].index(m.text[from:])
		}
		first = min(first, m.found[i])
	}
	return first
}

// nextLine finds the first matching line from the start of a line on. The
// line's end includes its LF.
func (m *matcher) nextLine(from int) (start, end int, ok bool) {
	for ; from < len(m.text); from = end {
		at, found := m.nextCandidate(from)
		if !found {
			break
		}
		start = from + bytes.LastIndexByte(m.text[from:at], '\n') + 1
		end = lineEnd(m.text, at)
		if m.exact || len(m.needles) == 0 || m.automaton.firstMatch(m.text[start:end]) >= 0 {
			return start, end, true
		}
	}
	return len(m.text), len(m.text), false
}

// nextCandidate gives an offset in the next line that may match. If there are no needles, the line does match.
func (m *matcher) nextCandidate(from int) (at int, found bool) {
	if len(m.needles) > 0 {
		at = m.candidate(from)
		return at, at != len(m.text)
	}
	offset := m.automaton.firstMatch(m.text[from:])
	return from + offset, offset >= 0
}

func lineEnd(text []byte, at int) int {
	if found := bytes.IndexByte(text[at:], '\n'); found >= 0 {
		return at + found + 1
	}
	return len(text)
}
