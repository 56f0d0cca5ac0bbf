package textfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// ListedLines is how many line numbers ListLines gives.
	ListedLines = 10

	shownLines = 5
	shownRunes = 160
)

// ListLines writes line numbers as "1, 2 and 3".
func ListLines(numbers []int) string {
	var words []string
	for _, number := range numbers[:min(len(numbers), ListedLines)] {
		words = append(words, strconv.Itoa(number))
	}
	if len(numbers) > ListedLines {
		words = append(words, "more")
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// Nearest explains why wanted is not in text: it shows the most similar lines,
// from the first that differs, with their whitespace visible.
func Nearest(text, wanted string) string {
	const mostLines = 1_000_000 // each costs more memory than its text
	if strings.Count(text, "\n")+strings.Count(wanted, "\n") > mostLines {
		return "Read that part of the file again, and copy the text exactly."
	}
	lines := strings.Split(text, "\n")
	wantedLines := strings.Split(strings.TrimSuffix(wanted, "\n"), "\n")
	first, ok := alignByLines(lines, wantedLines)
	if !ok {
		first, ok = alignBySpelling(lines, wantedLines)
	}
	if !ok {
		return "Nothing in the file is like it. Read the file again, and copy the text exactly."
	}
	agrees := func(i int) bool {
		// The wanted text may begin in the middle of a line.
		return lines[first+i] == wantedLines[i] || i == 0 && strings.HasSuffix(lines[first], wantedLines[0])
	}
	differs := max(-first, 0)
	for differs < len(wantedLines)-1 && first+differs < len(lines)-1 && agrees(differs) {
		differs++
	}
	var out strings.Builder
	fmt.Fprintf(&out, "Copy the text exactly (· is a space, → a tab). You sent:\n%s\nThe nearest lines are:",
		visible(wantedLines[differs]))
	end := min(first+len(wantedLines), first+differs+shownLines, len(lines))
	for i := first + differs; i < end; i++ {
		fmt.Fprintf(&out, "\n%d:%s", i+1, visible(lines[i]))
	}
	return out.String()
}

func withoutSpaces(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, line)
}

// alignByLines lets each line that occurs in both, whitespace apart, vote for
// where wanted begins. A long line counts for more than a lone brace.
func alignByLines(lines, wanted []string) (first int, ok bool) {
	const mostPlaces, mostWeight = 8, 20
	places := map[string][]int{}
	for i, line := range wanted {
		if key := withoutSpaces(line); key != "" && len(places[key]) < mostPlaces {
			places[key] = append(places[key], i)
		}
	}
	votes := make([]int32, len(wanted)+len(lines))
	for i, line := range lines {
		key := withoutSpaces(line)
		for _, place := range places[key] {
			votes[len(wanted)+i-place] += int32(min(len(key), mostWeight))
		}
	}
	best := slices.Max(votes)
	return slices.Index(votes, best) - len(wanted), best > 2
}

// alignBySpelling finds the line that has most of the pairs of letters in the
// longest wanted line.
func alignBySpelling(lines, wanted []string) (first int, ok bool) {
	longest := slices.Index(wanted, slices.MaxFunc(wanted, func(a, b string) int { return len(a) - len(b) }))
	pair := func(text string, at int) uint16 { return uint16(text[at]|' ')<<8 | uint16(text[at+1]|' ') }
	// lastSeen is 1 for a pair of the wanted line, then 2 plus the last line that had it.
	lastSeen := make([]int32, 1<<16)
	pairs := 0
	sought := withoutSpaces(wanted[longest])
	for i := range len(sought) - 1 {
		if lastSeen[pair(sought, i)] == 0 {
			pairs++
		}
		lastSeen[pair(sought, i)] = 1
	}
	best, bestLine := 0, 0
	for number, line := range lines {
		key := withoutSpaces(line)
		shared := 0
		if sought != "" && strings.Contains(key, sought) {
			return number - longest, true
		}
		for i := range len(key) - 1 {
			if seen := &lastSeen[pair(key, i)]; *seen != 0 && *seen != int32(number+2) {
				*seen = int32(number + 2)
				shared++
			}
		}
		if shared > best || shared == best && len(line) < len(lines[bestLine]) {
			best, bestLine = shared, number
		}
	}
	return bestLine - longest, best > 0 && best*2 >= pairs
}

func visible(line string) string {
	var out strings.Builder
	shown := 0
	for _, r := range line {
		shown++
		switch {
		case shown > shownRunes:
			return out.String() + "…"
		case r == ' ':
			out.WriteRune('·')
		case r == '\t':
			out.WriteRune('→')
		case !unicode.IsPrint(r):
			fmt.Fprintf(&out, "<%U>", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
