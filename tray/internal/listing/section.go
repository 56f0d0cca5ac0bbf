//go:build !headless

// Package listing shows long, untrusted text in full: escaped, wrapped,
// numbered and counted.
package listing

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"deskhand/server/control"
	"deskhand/tray/internal/glyph"
	"deskhand/tray/internal/look"
)

type tone uint8

const (
	plain tone = iota
	added
	removed
	marker // a diff's header, or a note from Deskhand
	heading
	warning
	alarm
)

type line struct {
	text   string // escaped
	number int    // 0 for none
	tone   tone
}

// Section is a titled run of lines.
type Section struct {
	title   string
	lines   []line
	escaped bool
}

func (s *Section) add(text string, number int, tone tone) {
	shown := glyph.EscapeMono(text)
	s.escaped = s.escaped || shown != text
	// Fyne's tab stops would not match the widths that wrapping counts on.
	s.lines = append(s.lines, line{strings.ReplaceAll(shown, "\t", "    "), number, tone})
}

// finish sets the title and folds long runs of blank lines, which could push
// what follows them out of sight.
func (s *Section) finish(title, size string) Section {
	const longRun, separator = 4, "  ·  "
	if title != "" {
		s.title = strings.TrimSuffix(title+separator+size, separator)
		if s.escaped {
			s.title += separator + "unusual characters are shown as escapes"
		}
	}
	folded := s.lines[:0]
	for rest := s.lines; len(rest) > 0; {
		run := 0
		for run < len(rest) && rest[run].blank() && rest[run].tone == rest[0].tone {
			run++
		}
		if run >= longRun {
			folded = append(folded, line{
				text: "··· " + look.Count(run, "blank line") + " ···",
				tone: cmp.Or(rest[0].tone, marker),
			})
		} else {
			run = max(run, 1)
			folded = append(folded, rest[:run]...)
		}
		rest = rest[run:]
	}
	s.lines = folded
	return *s
}

func (l line) blank() bool {
	text := l.text
	if l.tone == added || l.tone == removed {
		text = text[1:]
	}
	return strings.TrimLeft(text, " ") == ""
}

func split(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// Text is a section of numbered lines, such as a command.
func Text(title, text string) Section { return List(title, split(text)) }

// List is a section with one item a line; a line break in an item is escaped.
// Without a title it has neither heading nor numbers.
func List(title string, items []string) Section {
	var s Section
	for i, item := range items {
		number := i + 1
		if title == "" {
			number = 0
		}
		s.add(item, number, plain)
	}
	return s.finish(title, look.Count(len(items), "line"))
}

// Notes is a section of lines that need neither numbers nor a count.
func Notes(title string, lines []string) Section {
	var s Section
	for _, text := range lines {
		s.add(text, 0, plain)
	}
	return s.finish(title, "")
}

// Value is a section of one line, such as a path.
func Value(title, value string) Section { return Notes(title, []string{value}) }

// Entry is a line of a log.
type Entry struct {
	Text  string
	Level control.Level
}

// Log is a section whose problems stand out.
func Log(entries []Entry) Section {
	var s Section
	tones := map[control.Level]tone{control.Degraded: warning, control.Unhealthy: alarm}
	for _, entry := range entries {
		s.add(entry.Text, 0, tones[entry.Level])
	}
	return s.finish("", "")
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

// side is the place in the old or the new file, and what is left of the hunk.
type side struct{ next, left int }

func parseSide(start, count string) side {
	next, _ := strconv.Atoi(start)
	left, _ := strconv.Atoi(cmp.Or(count, "1"))
	return side{next, left}
}

func (s *side) take() int {
	s.next++
	s.left--
	return s.next - 1
}

// Diff is a section for a unified diff. It follows the hunks' counts, so that
// a removed line which starts with "--" does not pass for a header.
func Diff(title, diff string) Section {
	var (
		s             Section
		before, after side
		plus, minus   int
	)
	lines := split(diff)
	for _, text := range lines {
		switch {
		case after.left > 0 && strings.HasPrefix(text, "+"):
			plus++
			s.add(text, after.take(), added)
		case before.left > 0 && strings.HasPrefix(text, "-"):
			minus++
			s.add(text, before.take(), removed)
		case after.left > 0 && strings.HasPrefix(text, " "):
			before.take()
			s.add(text, after.take(), plain)
		default:
			if hunk := hunkHeader.FindStringSubmatch(text); hunk != nil {
				before = parseSide(hunk[1], hunk[2])
				after = parseSide(hunk[3], hunk[4])
			}
			s.add(text, 0, marker)
		}
	}
	return s.finish(title, fmt.Sprintf("+%d −%d  ·  %s", plus, minus, look.Count(len(lines), "line")))
}

// wrap breaks every line into rows of at most width cells.
func wrap(sections []Section, width float32) []line {
	var rows []line
	for _, section := range sections {
		if section.title != "" && len(section.lines) > 0 {
			rows = append(rows, line{text: section.title, tone: heading})
		}
		for _, rest := range section.lines {
			for {
				row := rest
				row.text = rest.text[:fit(rest.text, width)]
				rows = append(rows, row)
				rest.text = rest.text[len(row.text):]
				rest.number = continued
				if rest.text == "" {
					break
				}
			}
		}
	}
	return rows
}

// continued is the number of a row that carries on the one above.
const continued = -1

// fit is how many bytes of text go in a row: up to a space, unless that wastes most of it.
func fit(text string, width float32) int {
	var used float32
	for offset, r := range text {
		used += glyph.Cells(r)
		if used > width && offset > 0 {
			if space := strings.LastIndexByte(text[:offset], ' '); space > offset/3 {
				return space + 1
			}
			return offset
		}
	}
	return len(text)
}
