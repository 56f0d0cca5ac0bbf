//go:build !headless

// Package listing shows long, untrusted text in full: escaped, wrapped,
// numbered and counted.
package listing

import (
	"cmp"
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
	marks  []span // the changed words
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
	s.lines = append(s.lines, line{text: strings.ReplaceAll(shown, "\t", "    "), number: number, tone: tone})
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
