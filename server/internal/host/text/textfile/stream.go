package textfile

import (
	"bytes"
	"context"
	"errors"
	"io"
	"unicode/utf8"
)

const chunkSize = 256 << 10

// hole is the run of NULs that a log holds where it was truncated while a program was writing to it.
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
	tailStart := max(size-chunkSize, 0) &^ 3 // on a code unit of any encoding
	tail, err := stream.read(make([]byte, chunkSize), tailStart)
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
		s.size = min(s.size, offset+int64(n)) // the file has shrunk
		err = nil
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
		if err := errors.Join(err, ctx.Err()); err != nil {
			return 0, 0, err
		}
		if count := bytes.Count(chunk, s.newline); !s.IsWide() && passed+count < lines {
			passed += count
			from += int64(len(chunk))
			continue
		}
		length, count := s.firstLines(chunk, lines-passed)
		passed += count
		from += int64(length)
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
		if err := errors.Join(err, ctx.Err()); err != nil {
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
