package textfile

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	udiff "github.com/aymanbagabas/go-udiff"
	"golang.org/x/text/transform"

	"deskhand/server/fault"
)

// unreadable stands in the text for bytes that are no valid character.
const unreadable = string(utf8.RuneError)

// Edit replaces Text[Start:End] with New.
type Edit = udiff.Edit

// Document is a whole file, ready for editing.
type Document struct {
	Format
	// Text is valid UTF-8 with no BOM, and every line ends in LF.
	Text string
	// Strays counts the U+FFFD in Text that stand for invalid bytes.
	Strays int

	raw   []byte
	pairs []int // where Text has an LF that stands for CRLF
}

// Parse decodes a file. It returns ErrBinary for one that is not text.
func Parse(raw []byte, encodingName string) (*Document, error) {
	format, err := Detect(raw, encodingName)
	if err != nil {
		return nil, err
	}
	return format.parse(raw), nil
}

// Reparse decodes the file after an edit, in the same encoding.
func (d *Document) Reparse(raw []byte) *Document { return d.withEndingsOf(raw).parse(raw) }

func (f Format) parse(raw []byte) *Document {
	decoded := f.decode(raw[f.BOMSize():])
	doc := &Document{Format: f, Text: f.Normalize(decoded), raw: raw}
	doc.Strays = f.strays(raw, decoded)
	for from := 0; ; from += 2 {
		at := strings.Index(decoded[from:], "\r\n")
		if at < 0 {
			return doc
		}
		from += at
		doc.pairs = append(doc.pairs, from-len(doc.pairs))
	}
}

// Normalize gives text the line endings of Document.Text.
func (f Format) Normalize(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if f.Ending == CR {
		return strings.ReplaceAll(text, "\r", "\n")
	}
	return text
}

// WithEnding gives every line of text the same ending.
func WithEnding(text string, ending Ending) string {
	return strings.ReplaceAll(Format{}.Normalize(text), "\n", ending.text())
}

// Apply returns the file's bytes after edits, which are sorted, apart from one
// another and normalized. Whatever an edit repeats of the old text keeps its
// bytes, and a new line ends like the line that it replaces or stands beside.
func (d *Document) Apply(edits []Edit) ([]byte, error) {
	out := make([]byte, 0, len(d.raw)+256)
	source := rawCursor{doc: d, decoder: d.Decoder(), raw: d.BOMSize()}
	endings := endingCursor{doc: d, next: -1}
	copied := 0
	for _, whole := range edits {
		for _, edit := range d.narrow(whole) {
			start := source.seek(edit.Start)
			out = append(out, d.raw[copied:start]...)
			text := endings.restore(edit)
			var err error
			if out, err = d.appendKeepingStrays(out, text, edit, &source); err != nil {
				return nil, err
			}
			copied = source.seek(edit.End)
			if err := cmp.Or(d.checkCut(start), d.checkCut(copied)); err != nil {
				return nil, err
			}
			if err := d.CheckSpelling(text); err != nil {
				return nil, err
			}
		}
	}
	return append(out, d.raw[copied:]...), nil
}

// narrow splits an edit into the parts that really differ.
func (d *Document) narrow(edit Edit) []Edit {
	old := d.Text[edit.Start:edit.End]
	parts := []Edit{{End: len(old), New: edit.New}}
	if strings.Contains(old, "\n") {
		parts = lineEdits(old, edit.New)
	}
	for i, part := range parts {
		before, after := old[part.Start:part.End], part.New
		head := commonPrefix(before, after)
		tail := commonSuffix(before[head:], after[head:])
		parts[i] = Edit{
			Start: edit.Start + part.Start + head,
			End:   edit.Start + part.End - tail,
			New:   after[head : len(after)-tail],
		}
	}
	return parts
}

func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	for n > 0 && n < len(a) && !utf8.RuneStart(a[n]) {
		n--
	}
	return n
}

func commonSuffix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	for n > 0 && !utf8.RuneStart(a[len(a)-n]) {
		n--
	}
	return n
}

// appendKeepingStrays encodes text. Where it repeats the U+FFFD that the
// reader was shown for a stray byte, the byte itself is written.
func (d *Document) appendKeepingStrays(out []byte, text string, edit Edit, source *rawCursor) ([]byte, error) {
	repeated := strings.Count(text, unreadable)
	if repeated == 0 || d.Strays == 0 {
		return d.appendEncoded(out, text)
	}
	if repeated != strings.Count(d.Text[edit.Start:edit.End], unreadable) {
		return nil, fault.Errorf(fault.InvalidArgument,
			"the edit moves or repeats U+FFFD, which stands for bytes that are not valid %s", d.Name).
			WithHint("Edit around those characters, or pass the file's real encoding.")
	}
	at := edit.Start
	for {
		piece, rest, more := strings.Cut(text, unreadable)
		var err error
		if out, err = d.appendEncoded(out, piece); err != nil || !more {
			return out, err
		}
		at += strings.Index(d.Text[at:], unreadable)
		from := source.seek(at)
		at += len(unreadable)
		out = append(out, d.raw[from:source.seek(at)]...)
		text = rest
	}
}

// endingCursor finds the endings of lines for edits that come in order.
type endingCursor struct {
	doc  *Document
	next int // the first LF at or after the last position asked for
}

// restore spells out the line endings of an edit's new text.
func (c *endingCursor) restore(edit Edit) string {
	if !c.doc.Mixed {
		return strings.ReplaceAll(edit.New, "\n", c.doc.Ending.text())
	}
	var out strings.Builder
	at := edit.Start
	for line := range strings.Lines(edit.New) {
		content, ended := strings.CutSuffix(line, "\n")
		out.WriteString(content)
		if ended {
			out.WriteString(c.endingAt(at).text())
			if c.next < edit.End {
				at = c.next + 1
			}
		}
	}
	return out.String()
}

func (c *endingCursor) endingAt(at int) Ending {
	text := c.doc.Text
	if c.next < at {
		c.next = len(text)
		if found := strings.IndexByte(text[at:], '\n'); found >= 0 {
			c.next = at + found
		}
	}
	if c.next == len(text) {
		return c.doc.Ending
	}
	if _, paired := slices.BinarySearch(c.doc.pairs, c.next); paired {
		return CRLF
	}
	return LF
}

// rawCursor turns rising offsets in Text into offsets in the file.
type rawCursor struct {
	doc          *Document
	decoder      transform.Transformer
	decoded, raw int
	scratch      [4096]byte
}

func (c *rawCursor) seek(offset int) int {
	dropped, _ := slices.BinarySearch(c.doc.pairs, offset)
	// A decoder stops when its output is full, and says how much it has read.
	for target := offset + dropped; c.decoded < target; {
		room := min(target-c.decoded, len(c.scratch))
		wrote, read, _ := c.decoder.Transform(c.scratch[:room], c.doc.raw[c.raw:], true)
		if wrote == 0 {
			break // inside a Big5 code that stands for two characters
		}
		c.decoded += wrote
		c.raw += read
	}
	return c.raw
}
