package textfile

import (
	"bytes"
	"context"
	"errors"
	"unicode/utf16"
	"unicode/utf8"
)

// Page is a part of a file, with its line endings as they are on disk.
type Page struct {
	Text       string
	Start, End int64 // byte offsets in the file
	Lines      int   // how many lines Text has a part of
	Endings    int   // how many lines end in Text
	MidLine    bool  // the last line goes on after End
	Strays     int   // how many U+FFFD stand for invalid bytes
	Hole       int64 // how many NUL bytes were passed over before Start
}

// Page reads up to budget bytes of text between offset and to. It ends with a
// whole line if one fits, and never splits a character.
func (s *Stream) Page(ctx context.Context, offset, to int64, budget int) (Page, error) {
	offset, err := s.characterStart(max(offset, s.Start()))
	if err != nil {
		return Page{}, err
	}
	start, err := s.pastHole(ctx, offset)
	if err != nil {
		return Page{}, err
	}
	size := min(max(to-start, 0), int64((budget+utf8.UTFMax)*s.unit))
	raw, err := s.read(make([]byte, size), start)
	if err != nil {
		return Page{}, err
	}
	if at := s.index(raw, hole); at > 0 {
		raw = raw[:at]
	}
	text := make([]byte, min(budget, len(raw)*len(unreadable)))
	wrote, read, _ := s.Decoder().Transform(text, raw, true)
	if at := s.lastIndex(raw[:read], s.newline); read < len(raw) && at >= 0 {
		wrote, read, _ = s.Decoder().Transform(text, raw[:at+s.unit], true)
	}
	raw = raw[:read]
	page := Page{Text: string(text[:wrote]), Start: start, End: start + int64(read), Hole: start - offset}
	_, page.Endings = s.firstLines(raw, len(raw))
	page.Lines = page.Endings
	if len(raw) > 0 && !bytes.HasSuffix(raw, s.newline) {
		page.Lines++
		page.MidLine = page.End < s.size
	}
	page.Strays = s.strays(raw, page.Text)
	return page, nil
}

// characterStart moves an offset that points into a character back to its start.
func (s *Stream) characterStart(offset int64) (int64, error) {
	offset -= offset % int64(s.unit)
	from := max(offset-utf8.UTFMax, s.Start())
	if offset == from || offset >= s.size {
		return min(offset, s.size), nil
	}
	around, err := s.read(make([]byte, 2*utf8.UTFMax), from)
	at := int(offset - from)
	if err != nil || at+s.unit > len(around) {
		return offset, err
	}
	for back := s.unit; back <= at && (s.IsUTF8() || s.unit == 2); back += s.unit {
		if s.characterSize(around[at-back:]) > back {
			return offset - int64(back), nil
		}
	}
	return offset, nil
}

// characterSize measures the first character of UTF-8 or UTF-16.
func (s *Stream) characterSize(raw []byte) int {
	if s.IsUTF8() {
		_, size := utf8.DecodeRune(raw)
		return size
	}
	r, _ := utf8.DecodeRuneInString(s.decode(raw))
	return 2 * utf16.RuneLen(r)
}

func (s *Stream) pastHole(ctx context.Context, offset int64) (int64, error) {
	chunk, err := s.read(make([]byte, len(hole)), offset)
	if err != nil || !bytes.Equal(chunk, hole) {
		return offset, err
	}
	buffer := s.buffer()
	for ; offset < s.size; offset += int64(len(chunk)) {
		chunk, err = s.read(buffer, offset)
		if err := errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
		if bytes.Count(chunk, hole[:1]) < len(chunk) {
			zeros := len(chunk) - len(bytes.TrimLeft(chunk, "\x00"))
			return offset + int64(zeros-zeros%s.unit), nil
		}
	}
	return offset, nil
}
