package outline

import (
	"slices"
	"strings"
)

// Lines holds the offset at which each line of a text starts.
type Lines []int

// LinesOf indexes a text.
func LinesOf(text string) Lines {
	lines := make(Lines, 1, strings.Count(text, "\n")+1)
	at := 0
	for {
		length := strings.IndexByte(text[at:], '\n')
		if length < 0 {
			return lines
		}
		at += length + 1
		lines = append(lines, at)
	}
}

// Number is the line, from 1, that an offset lies in.
func (l Lines) Number(offset int) int {
	number, _ := slices.BinarySearch(l, offset+1)
	return number
}

// Text is a line without its ending, or "" if there is no such line.
func (l Lines) Text(number int, text string) string {
	if number < 1 || number > len(l) {
		return ""
	}
	return text[l[number-1]:l.end(number, text)]
}

func (l Lines) end(number int, text string) int {
	if number < len(l) {
		return l[number] - 1
	}
	return len(text)
}
