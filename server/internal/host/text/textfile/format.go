package textfile

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"
)

// ErrBinary says that a file is not text.
var ErrBinary = errors.New("not text")

// Ending is a kind of line ending.
type Ending string

// A lone CR ends lines only in a file that has no LF at all.
const (
	LF   Ending = "lf"
	CRLF Ending = "crlf"
	CR   Ending = "cr"
)

func (e Ending) text() string {
	switch e {
	case CRLF:
		return "\r\n"
	case CR:
		return "\r"
	default:
		return "\n"
	}
}

// Format is how a file spells its text.
type Format struct {
	Encoding
	BOM     bool
	Guessed bool // nothing in the file or the call names the encoding, and it is not UTF-8
	// Confidence is that of a guess, from 0 to 1.
	Confidence float64
	Ending     Ending // the commonest one
	Mixed      bool   // both LF and CRLF occur
}

// NewFormat is the format for a file that does not exist yet. The encoding
// is UTF-8 unless named. Only UTF-16 and UTF-32 get a BOM, since programs
// cannot recognise them without one.
func NewFormat(encodingName string) (Format, error) {
	if encodingName == "" {
		return Format{Encoding: utf8Encoding}, nil
	}
	named, err := lookup(encodingName)
	return Format{Encoding: named, BOM: named.IsWide()}, err
}

// Encode gives the bytes of a whole file, with text's line endings as they are.
func (f Format) Encode(text string) ([]byte, error) {
	return f.appendEncoded([]byte(f.bom[:f.BOMSize()]), text)
}

// BOMSize is the number of bytes before the text.
func (f Format) BOMSize() int {
	if f.BOM {
		return len(f.bom)
	}
	return 0
}

// sniffSize is as far as git looks for a NUL.
const sniffSize = 8000

// Sniff judges a file by its first bytes, cheaply. Every 8-bit text counts as
// UTF-8 here; Refine tells them apart.
func Sniff(head []byte) (Format, error) {
	for _, candidate := range unicodeEncodings {
		if bytes.HasPrefix(head, []byte(candidate.bom)) {
			return Format{Encoding: candidate, BOM: true}, nil
		}
	}
	head = head[:min(len(head), sniffSize)]
	switch {
	case bytes.IndexByte(head, 0) < 0:
		if bytes.HasPrefix(head, []byte("%PDF-")) || fullOfControls(head[:min(len(head), 256)]) {
			return Format{}, ErrBinary
		}
		return Format{Encoding: utf8Encoding}, nil
	case hasStrayNULs(head):
		return Format{Encoding: utf8Encoding}, nil
	}
	return guessWide(head)
}

func isControl(b byte) bool {
	const escape = 0x1B
	return b < ' ' && (b < '\a' || b > '\r') && b != escape
}

func fullOfControls(head []byte) bool {
	controls := 0
	for _, b := range head {
		if isControl(b) {
			controls++
		}
	}
	return controls > 3 && controls*4 > len(head)
}

// hasStrayNULs spots lines of text with an occasional NUL, as exports and logs have.
func hasStrayNULs(head []byte) bool {
	fewNULs := bytes.Count(head, []byte{0})*32 <= len(head)
	hasLines := bytes.Count(head, []byte{'\n'}) > 1
	isOtherControl := func(b byte) bool { return b != 0 && isControl(b) }
	return fewNULs && hasLines && !slices.ContainsFunc(head, isOtherControl)
}

// Refine moves from UTF-8 to a code page if the text, which must end on a
// whole character, has more stray bytes than good multi-byte characters.
func (f Format) Refine(text []byte) Format {
	if f.BOM || !f.IsUTF8() || utf8.Valid(text) {
		return f
	}
	balance := 0
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if size > 1 {
			balance++
		} else if r == utf8.RuneError {
			balance--
		}
		i += size
	}
	if balance >= 0 {
		return f
	}
	if named, ok := declared(text); ok {
		return Format{Encoding: named}
	}
	return guess(text)
}

// Detect finds the format of a file's bytes. A BOM beats a named encoding,
// and a named encoding beats any guess, even that the file is binary.
func Detect(raw []byte, encodingName string) (Format, error) {
	format, err := Sniff(raw)
	switch {
	case encodingName != "":
		named, err := lookup(encodingName)
		if err != nil {
			return Format{}, err
		}
		if !format.BOM {
			format = Format{Encoding: named}
		}
	case err != nil:
		return Format{}, err
	default:
		format = format.Refine(raw)
	}
	return format.withEndingsOf(raw), nil
}

func (f Format) withEndingsOf(raw []byte) Format {
	all := f.count(raw, "\n")
	pairs := f.count(raw, "\r\n")
	f.Mixed = pairs > 0 && pairs < all
	switch {
	case pairs*2 > all:
		f.Ending = CRLF
	case all == 0 && f.count(raw, "\r") > 0:
		f.Ending = CR
	default:
		f.Ending = LF
	}
	return f
}

// count finds how often text occurs in raw, which starts on a code unit.
func (e Encoding) count(raw []byte, text string) int {
	needle, _ := e.appendEncoded(nil, text)
	if !e.IsWide() {
		return bytes.Count(raw, needle)
	}
	count := 0
	for at := e.index(raw, needle); at >= 0; at = e.index(raw, needle) {
		count++
		raw = raw[at+len(needle):]
	}
	return count
}

// index is bytes.Index for matches that start on a code unit.
func (e Encoding) index(raw, needle []byte) int {
	for from := 0; ; from++ {
		at := bytes.Index(raw[from:], needle)
		if at < 0 {
			return -1
		}
		from += at
		if from%e.unit == 0 {
			return from
		}
	}
}

// lastIndex is bytes.LastIndex for matches that start on a code unit.
func (e Encoding) lastIndex(raw, needle []byte) int {
	for {
		at := bytes.LastIndex(raw, needle)
		if at < 0 || at%e.unit == 0 {
			return at
		}
		raw = raw[:at+len(needle)-1]
	}
}
