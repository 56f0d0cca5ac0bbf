//go:build !headless

package listing

import (
	"slices"
	"strings"
	"unicode"
)

// A diff may have any size, and is marked on the interface's goroutine, so the work is bounded.
const (
	// lookAhead is how many added lines are tried as the new version of a removed one.
	lookAhead = 8
	// longestMarked is in bytes. A longer line gets no marks.
	longestMarked = 20_000
	// largestTable bounds the comparison of two lines. Beyond it, all between their first and last
	// difference is marked.
	largestTable = 40_000
	// markingBudget is the steps that one diff may take. The lines after that get no marks.
	markingBudget = 5_000_000
	// leastLikeness is the share that two lines must have in common for marks to be of help.
	leastLikeness = 0.4
)

// span is a range of bytes in a line's text.
type span struct{ start, end int }

// wordMarker finds the words in which the old and the new version of a line differ.
type wordMarker struct{ budget int }

// markWords marks the changed words wherever added lines follow removed ones.
func markWords(lines []line) {
	m := wordMarker{budget: markingBudget}
	for len(lines) > 0 {
		before := leading(lines, removed)
		rest := lines[len(before):]
		rest = rest[len(leading(rest, marker)):] // such as "\ No newline at end of file"
		after := leading(rest, added)
		m.markBlock(before, after)
		taken := len(lines) - len(rest) + len(after)
		lines = lines[max(taken, 1):]
	}
}

func leading(lines []line, wanted tone) []line {
	count := 0
	for count < len(lines) && lines[count].tone == wanted {
		count++
	}
	return lines[:count]
}

// markBlock pairs each removed line with the added one that is most like it, keeping their order.
func (m *wordMarker) markBlock(before, after []line) {
	for i := range before {
		var best comparison
		partner := -1
		for j := range min(len(after), lookAhead) {
			tried := m.compare(before[i].text, after[j].text)
			if tried.likeness >= leastLikeness && tried.likeness > best.likeness {
				best, partner = tried, j
			}
			if j == 0 && partner == 0 && len(before)-i >= len(after) {
				break // a later partner would leave another line without one
			}
		}
		if partner >= 0 {
			before[i].marks, after[partner].marks = best.before, best.after
			after = after[partner+1:]
		}
	}
}

type comparison struct {
	before, after []span
	// likeness is the share of both lines that is unchanged, not counting spaces.
	likeness float64
}

// compare takes two lines of a diff, each with its sign.
func (m *wordMarker) compare(before, after string) comparison {
	if m.budget <= 0 || max(len(before), len(after)) > longestMarked {
		return comparison{}
	}
	m.budget -= len(before) + len(after)
	oldWords, newWords := words(before[1:]), words(after[1:])
	oldKept, newKept := m.common(oldWords, newWords)
	var kept, all int
	for i, word := range oldWords {
		if oldKept[i] {
			kept += 2 * len(strings.TrimSpace(word))
		}
	}
	for _, text := range []string{before, after} {
		all += len(text) - 1 - strings.Count(text, " ")
	}
	return comparison{
		before:   changedSpans(oldWords, oldKept),
		after:    changedSpans(newWords, newKept),
		likeness: float64(kept) / float64(max(all, 1)),
	}
}

// words cuts a text into runs of letters and digits, runs of spaces, and single other characters.
func words(text string) (all []string) {
	const alone, letter, space = 0, 1, 2
	start, previous := 0, alone
	for offset, r := range text {
		class := alone
		switch {
		case r == ' ':
			class = space
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana): // no spaces part their words
		case r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark):
			class = letter
		}
		if offset > 0 && (class == alone || class != previous) {
			all = append(all, text[start:offset])
			start = offset
		}
		previous = class
	}
	if text != "" {
		all = append(all, text[start:])
	}
	return all
}

// common says which words of each side belong to their longest common subsequence.
func (m *wordMarker) common(a, b []string) (keptA, keptB []bool) {
	keptA, keptB = make([]bool, len(a)), make([]bool, len(b))
	first := 0
	for first < min(len(a), len(b)) && a[first] == b[first] {
		keptA[first], keptB[first] = true, true
		first++
	}
	for first < min(len(a), len(b)) && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
		keptA[len(a)], keptB[len(b)] = true, true
	}
	a, b = a[first:], b[first:]
	if len(a)*len(b) > largestTable {
		return keptA, keptB
	}
	m.budget -= len(a) * len(b)
	longest := subsequenceLengths(a, b)
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] == b[j]:
			keptA[first+i], keptB[first+j] = true, true
			i++
			j++
		case longest[i+1][j] >= longest[i][j+1]:
			i++
		default:
			j++
		}
	}
	return keptA, keptB
}

// subsequenceLengths has, at [i][j], the length of the longest common subsequence of a[i:] and b[j:].
func subsequenceLengths(a, b []string) [][]uint16 {
	cells := make([]uint16, (len(a)+1)*(len(b)+1))
	longest := slices.Collect(slices.Chunk(cells, len(b)+1))
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			if a[i] == b[j] {
				longest[i][j] = longest[i+1][j+1] + 1
			} else {
				longest[i][j] = max(longest[i+1][j], longest[i][j+1])
			}
		}
	}
	return longest
}

// changedSpans joins the words that are not kept, also across the spaces between two of them.
func changedSpans(words []string, kept []bool) (spans []span) {
	offset := 1 // after the sign
	isOpen := false
	for i, word := range words {
		end := offset + len(word)
		switch {
		case kept[i]:
			isOpen = isOpen && word[0] == ' '
		case isOpen:
			spans[len(spans)-1].end = end
		default:
			spans = append(spans, span{offset, end})
			isOpen = true
		}
		offset = end
	}
	return spans
}

// spansWithin gives the parts of spans that lie in a range, counted from its start.
func spansWithin(spans []span, start, end int) (within []span) {
	for _, s := range spans {
		if s.start < end && s.end > start {
			within = append(within, span{max(s.start, start) - start, min(s.end, end) - start})
		}
	}
	return within
}
