package search

import (
	"bytes"
	"context"
	"io"
	"strings"
	"unicode/utf8"
)

// windowSize is how many bytes of a long line are shown.
const windowSize = 300

// load points the matcher at a chunk, decoding a code page only if the chunk
// could match or is to be shown.
func (m *matcher) load(part chunk, shown bool) {
	m.reset(part.text)
	if !shown && m.asciiNeedles && m.candidate(0) == len(m.text) {
		return
	}
	decoded := part.reading.decoded(part.text)
	wasConverted := len(decoded) > 0 && &decoded[0] != &part.text[0]
	if wasConverted {
		m.reset(decoded)
	}
}

// Tally is the outcome of counting the matches in a file.
type Tally struct {
	Lines int
	// Unsure says that a weak guess of its encoding may have hidden matches.
	Unsure bool
}

// Count counts the matching lines. Its error may be textfile.ErrBinary or ErrPrivateKey.
func (p *Pattern) Count(ctx context.Context, file io.Reader, options Options) (Tally, error) {
	m := p.matchers.Get().(*matcher)
	defer p.matchers.Put(m)
	decoding := &reading{Options: options}
	count := 0
	counted := false // an earlier piece of this line matched
	err := eachChunk(ctx, file, decoding, func(part chunk) bool {
		m.load(part, false)
		for start, end, ok := m.nextLine(0); ok; start, end, ok = m.nextLine(end) {
			if start > 0 || !counted {
				count++
			}
			counted = true
		}
		counted = counted && part.unclosed
		return true
	})
	unsure := p.nonASCIIQuery && decoding.legacy != nil && decoding.legacy.IsUnsure()
	return Tally{Lines: count, Unsure: unsure}, err
}

// Line is a line of a file, without its ending. A long one is cut to a window
// around its first match, with "…" where text is missing.
type Line struct {
	Number int
	Text   string
}

// Match is a matching line and the lines around it that no earlier Match gave.
// After stops short of the next matching line.
type Match struct {
	Line
	Before, After []Line
}

// Matches gives the matching lines after the first skip, in order, until use
// returns false.
func (p *Pattern) Matches(
	ctx context.Context,
	file io.Reader,
	options Options,
	skip, contextLines int,
	use func(Match) bool,
) error {
	m := p.matchers.Get().(*matcher)
	defer p.matchers.Put(m)
	c := collector{matcher: m, skip: skip, contextLines: contextLines, use: use, number: 1}
	err := eachChunk(ctx, file, &reading{Options: options}, func(part chunk) bool {
		m.load(part, contextLines > 0)
		for from := 0; from < len(m.text) && !c.stopped; {
			start, end, ok := m.nextLine(from)
			c.pass(m.text[from:start])
			if ok {
				c.match(m.text[start:end])
			}
			from = end
		}
		return !c.stopped
	})
	c.flush()
	return err
}

type collector struct {
	*matcher
	skip, contextLines int
	use                func(Match) bool
	number             int // of the next line
	lastMatch          int
	before             []Line
	pending            *Match // still collecting its After
	stopped            bool
}

func (c *collector) flush() {
	if c.pending != nil && !c.stopped {
		c.stopped = !c.use(*c.pending)
	}
	c.pending = nil
}

func (c *collector) match(line []byte) {
	if c.number != c.lastMatch {
		c.flush()
		c.skip--
		if c.skip < 0 {
			before := c.before
			if last := len(before) - 1; last >= 0 && before[last].Number == c.number {
				before = before[:last]
			}
			c.pending = &Match{Line: Line{c.number, c.window(line)}, Before: before}
		}
	}
	c.before, c.lastMatch = nil, c.number
	c.number += bytes.Count(line, []byte{'\n'})
}

// pass goes over lines that do not match, keeping those that are context.
func (c *collector) pass(text []byte) {
	last := c.number + bytes.Count(text, []byte{'\n'})
	for line := range bytes.Lines(text) {
		if c.pending != nil && len(c.pending.After) == c.contextLines {
			c.flush()
		}
		switch {
		case c.contextLines == 0 || c.number == c.lastMatch:
		case c.pending != nil:
			c.pending.After = append(c.pending.After, Line{c.number, clip(line, 0)})
		case last-c.number <= c.contextLines:
			surplus := max(len(c.before)+1-c.contextLines, 0)
			c.before = append(c.before[surplus:], Line{c.number, clip(line, 0)})
		}
		c.number++
	}
	c.number = last
}

func (c *collector) window(line []byte) string {
	if len(line) <= windowSize {
		return clip(line, 0)
	}
	// The automaton says where the first match ends; regexp is too slow to go that far.
	end := max(c.automaton.firstMatch(line), 0)
	from := max(end-windowSize*2/3, 0)
	if found := c.locator.FindIndex(line[from:min(end+windowSize, len(line))]); found != nil {
		from = max(from+found[0]-windowSize/3, 0)
	}
	return clip(line, from)
}

func clip(line []byte, from int) string {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte{'\n'}), []byte{'\r'})
	from = max(min(from, len(line)-windowSize), 0)
	boundary := func(at int) int {
		limit := min(len(line), at+utf8.UTFMax)
		for at > 0 && at < limit && !utf8.RuneStart(line[at]) {
			at++
		}
		return min(at, len(line))
	}
	from, to := boundary(from), boundary(from+windowSize)
	text := strings.ToValidUTF8(string(line[from:to]), "\uFFFD")
	if from > 0 {
		text = "…" + text
	}
	if to < len(line) {
		text += "…"
	}
	return text
}
