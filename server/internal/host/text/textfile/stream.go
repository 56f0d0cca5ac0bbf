package textfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf16"
	"unicode/utf8"
)

const chunkSize = 256 << 10

// hole is what a log holds where it was truncated under its writer.
var hole = make([]byte, 512)

// Stream reads parts of a text file of any size in constant memory.
type Stream struct {
	Format
	file    io.ReaderAt
	size    int64
	newline []byte
}

// NewStream judges the format by the file's first and last bytes.
func NewStream(file io.ReaderAt, size int64, encodingName string) (*Stream, error) {
	stream := &Stream{file: file, size: size}
	head, err := stream.read(make([]byte, chunkSize), 0)
	if err != nil {
		return nil, err
	}
	tail, err := stream.read(make([]byte, chunkSize), max(size-chunkSize, 0)&^3)
	if err != nil {
		return nil, err
	}
	sample := head
	if format, err := Sniff(head); err != nil || !format.IsWide() {
		head, _, _ = bytes.Cut(head, hole)
		if at := bytes.LastIndex(tail, hole); at >= 0 {
			tail = tail[at+len(hole):]
		}
		// In a code page, only a line's end is sure to lie between two characters.
		if size > chunkSize && bytes.Contains(head, []byte("\n")) && bytes.Contains(tail, []byte("\n")) {
			head = head[:bytes.LastIndexByte(head, '\n')+1]
			tail = tail[bytes.IndexByte(tail, '\n')+1:]
		}
		sample = append(wholeRunes(head), wholeRunes(tail)...)
		if len(sample) == 0 {
			sample = hole
		}
	}
	format, err := Detect(sample, encodingName)
	if err != nil {
		return nil, err
	}
	return format.stream(file, size), nil
}

// StreamOf is NewStream for a file in memory, judged by all of its bytes.
func StreamOf(raw []byte, encodingName string) (*Stream, error) {
	format, err := Detect(raw, encodingName)
	if errors.Is(err, ErrBinary) && bytes.Contains(raw, hole) {
		return NewStream(bytes.NewReader(raw), int64(len(raw)), encodingName)
	}
	if err != nil {
		return nil, err
	}
	return format.stream(bytes.NewReader(raw), int64(len(raw))), nil
}

func (f Format) stream(file io.ReaderAt, size int64) *Stream {
	ending := f.Ending.text()
	newline, _ := f.appendEncoded(nil, ending[len(ending)-1:])
	return &Stream{Format: f, file: file, size: size, newline: newline}
}

// wholeRunes drops the UTF-8 characters that a window may have cut at its edges.
func wholeRunes(window []byte) []byte {
	for i := 1; i < utf8.UTFMax && len(window) > 0 && !utf8.RuneStart(window[0]); i++ {
		window = window[1:]
	}
	for i := len(window) - 1; i >= max(len(window)-utf8.UTFMax, 0); i-- {
		if utf8.RuneStart(window[i]) && !utf8.FullRune(window[i:]) {
			return window[:i]
		}
	}
	return window
}

func (s *Stream) read(buffer []byte, offset int64) ([]byte, error) {
	buffer = buffer[:max(min(int64(len(buffer)), s.size-offset), 0)]
	n, err := s.file.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		s.size, err = min(s.size, offset+int64(n)), nil // it shrank
	}
	return buffer[:n], err
}

func (s *Stream) buffer() []byte { return make([]byte, min(s.size, chunkSize)) }

// Start is the offset of the first character.
func (s *Stream) Start() int64 { return int64(s.BOMSize()) }

// Size is the offset after the last character.
func (s *Stream) Size() int64 { return s.size }

// Lines is the number of lines, given the number of line endings in the file.
func (s *Stream) Lines(endings int) int {
	last, _ := s.read(make([]byte, s.unit), max(s.size-int64(s.unit), s.Start()))
	if len(last) == 0 || bytes.Equal(last, s.newline) {
		return endings
	}
	return endings + 1
}

// Advance passes over up to the given number of line endings between from and
// to. It returns the offset after the last one and how many it passed; if
// there are too few, the offset is to.
func (s *Stream) Advance(ctx context.Context, from, to int64, lines int) (int64, int, error) {
	buffer := s.buffer()
	passed := 0
	for passed < lines && from < min(to, s.size) {
		chunk, err := s.read(buffer[:min(int64(len(buffer)), to-from)], from)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return 0, 0, err
		}
		if count := bytes.Count(chunk, s.newline); !s.IsWide() && passed+count < lines {
			passed = passed + count
			from = from + int64(len(chunk))
			continue
		}
		length, count := s.firstLines(chunk, lines-passed)
		passed = passed + count
		from = from + int64(length)
	}
	return from, passed, nil
}

// firstLines measures the first lines of raw; if there are too few, all of it.
func (s *Stream) firstLines(raw []byte, lines int) (length, count int) {
	for ; count < lines; count++ {
		at := s.index(raw[length:], s.newline)
		if at < 0 {
			return len(raw), count
		}
		length += at + len(s.newline)
	}
	return length, count
}

// Tail returns the offset of the last lines. It does not look behind a hole.
func (s *Stream) Tail(ctx context.Context, lines int) (int64, error) {
	buffer := s.buffer()
	unit := int64(s.unit)
	end := s.size - s.size%unit - unit // the final line ending starts no line
	for end > s.Start() {
		from := max(end-chunkSize, s.Start())
		chunk, err := s.read(buffer[:end-from], from)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
		holeAt := s.lastIndex(chunk, hole)
		for at := s.lastIndex(chunk, s.newline); at > holeAt; at = s.lastIndex(chunk[:at], s.newline) {
			lines--
			if lines == 0 {
				return from + int64(at) + unit, nil
			}
		}
		if holeAt >= 0 {
			return from + int64(holeAt+len(hole)), nil
		}
		end = from
	}
	return s.Start(), nil
}

// Page is a part of a file, with its line endings as they are on disk.
type Page struct {
	Text       string
	Start, End int64 // byte offsets in the file
	Lines      int   // how many lines Text has a part of
	Endings    int   // how many lines end in Text
	MidLine    bool  // the last line goes on after End
	Strays     int   // how many U+FFFD stand for bytes that spell nothing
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
	raw, err := s.read(make([]byte, min(max(to-start, 0), int64((budget+utf8.UTFMax)*s.unit))), start)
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
		page.Lines, page.MidLine = page.Endings+1, page.End < s.size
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
	for buffer := s.buffer(); offset < s.size; offset += int64(len(chunk)) {
		chunk, err = s.read(buffer, offset)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return 0, err
		}
		if bytes.Count(chunk, hole[:1]) < len(chunk) {
			zeros := len(chunk) - len(bytes.TrimLeft(chunk, "\x00"))
			return offset + int64(zeros-zeros%s.unit), nil
		}
	}
	return offset, nil
}
