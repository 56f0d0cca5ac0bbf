package console

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const escape = 0x1B

var (
	// A command with parameters, a string such as a window title, or a short sequence.
	sequence   = regexp.MustCompile(`^\x1b(?:\[([0-?]*)[ -/]*([@-~])|[\]P_^][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~])?`)
	unfinished = regexp.MustCompile(`^\x1b(?:\[[0-?]*)?$`)
)

// farthest bounds a cursor's jump, so that little input cannot make much text.
const farthest = 200

// screen is a terminal that never scrolls, wraps or forgets.
type screen struct {
	lines       [][]rune
	row, column int
	// returned says that text will redraw the line. A terminal would leave the
	// end of a longer earlier state, which a reader does not want.
	returned bool
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

func render(text string) string {
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	s := screen{lines: make([][]rune, 1)}
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == escape:
			match := sequence.FindStringSubmatch(text)
			size = len(match[0])
			s.obey(match[2], match[1])
		case r == '\n':
			s.newLine()
		case r == '\r':
			s.column, s.returned = 0, true
		case r == '\b':
			s.column = max(0, s.column-1)
		case r == 0: // separates names, as after find -print0
			s.put('␀')
		case !isControl(r):
			s.put(r)
		}
		text = text[size:]
	}
	if s.column > len(s.lines[s.row]) { // a Windows console steps over the space that ends a prompt
		s.column--
		s.put(' ')
	}
	lines := make([]string, len(s.lines))
	for i, line := range s.lines {
		lines[i] = string(line)
	}
	return strings.Join(lines, "\n")
}

func (s *screen) newLine() {
	s.row, s.column, s.returned = s.row+1, 0, false
	if s.row == len(s.lines) {
		s.lines = append(s.lines, nil)
	}
}

func (s *screen) put(r rune) {
	line := s.lines[s.row]
	if s.returned && s.column == 0 {
		line = line[:0]
	}
	s.returned = false
	s.column = min(s.column, len(line)+farthest)
	for len(line) <= s.column {
		line = append(line, ' ')
	}
	line[s.column] = r
	s.lines[s.row] = line
	s.column++
}

func (s *screen) obey(command, parameters string) {
	first, second, _ := strings.Cut(parameters, ";")
	count := func(parameter string) int {
		n, _ := strconv.Atoi(parameter) // a missing count means 1
		return min(max(n, 1), farthest)
	}
	line := s.lines[s.row]
	switch command {
	case "A":
		s.row = max(0, s.row-count(first))
	case "B":
		s.row = min(len(s.lines)-1, s.row+count(first))
	case "C":
		s.column += count(first)
	case "D":
		s.column = max(0, s.column-count(first))
	case "F":
		s.row = max(0, s.row-count(first))
		s.column = 0
	case "G":
		s.column = count(first) - 1
	case "H", "f":
		// Rows are unknown in a stretch cut from a stream; a new line overwrites nothing.
		s.row = len(s.lines) - 1
		if len(s.lines[s.row]) > 0 {
			s.newLine()
		}
		s.column = count(second) - 1
	case "J":
		if first == "" || first == "0" {
			s.lines = slices.Delete(s.lines, s.row+1, len(s.lines))
			s.lines[s.row] = line[:min(len(line), s.column)]
		}
	case "K":
		if first == "" || first == "0" {
			s.lines[s.row] = line[:min(len(line), s.column)]
		} else {
			s.lines[s.row] = nil
		}
	}
}
