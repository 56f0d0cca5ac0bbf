// Package spool keeps a stream of any length in a file of bounded size: its
// head, then a ring that holds its tail. One process writes while others read.
package spool

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
)

// The file starts with the stream's length.
const (
	headerSize = 8
	headSize   = 16 << 20
	ringSize   = 48 << 20
	// The length is updated after each piece, so a reader keeps this far from the writer.
	pieceSize = 64 << 10

	// Cap is the most that a file holds.
	Cap = headSize + ringSize
)

// locate returns where an offset of the stream lies in the file, and how many
// bytes follow it there without a break.
func locate(offset int64) (position, room int64) {
	if offset >= headSize {
		offset = headSize + (offset-headSize)%ringSize
	}
	return headerSize + offset, Cap - offset
}

// Writer appends to a spool. It is for one goroutine.
type Writer struct {
	file *os.File
	size int64
}

// Create starts an empty spool.
func Create(path string) (*Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	return &Writer{file: file}, err
}

func (w *Writer) Write(data []byte) (int, error) {
	written := 0
	for written < len(data) {
		position, room := locate(w.size)
		length := min(len(data)-written, int(room), pieceSize)
		n, err := w.file.WriteAt(data[written:written+length], position)
		if err != nil {
			return written, err
		}
		written += n
		w.size += int64(n)
		if _, err := w.file.WriteAt(binary.LittleEndian.AppendUint64(nil, uint64(w.size)), 0); err != nil {
			return written, err
		}
	}
	return written, nil
}

// Close ends the stream.
func (w *Writer) Close() error { return w.file.Close() }

// Chunk is a stretch of the stream.
type Chunk struct {
	Data   []byte
	Offset int64 // of Data; past the one asked for if that part was dropped
	Size   int64 // of the whole stream so far
}

// End is the offset that follows Data.
func (c Chunk) End() int64 { return c.Offset + int64(len(c.Data)) }

// Read returns up to limit bytes from offset on, or from the first byte after
// it that is still kept. A spool that does not exist yet is empty.
func Read(path string, offset int64, limit int) (Chunk, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Chunk{}, nil
	}
	if err != nil {
		return Chunk{}, err
	}
	defer file.Close()
	size, err := readSize(file)
	if err != nil {
		return Chunk{}, err
	}
	offset = min(offset, size)
	end := size
	oldest := oldestInRing(size)
	if offset >= headSize {
		offset = max(offset, oldest)
	} else if oldest > headSize {
		end = headSize
	}
	data := make([]byte, min(end-offset, int64(limit)))
	for done := 0; done < len(data); {
		position, room := locate(offset + int64(done))
		length := min(len(data)-done, int(room))
		n, err := file.ReadAt(data[done:done+length], position)
		done += n
		if errors.Is(err, io.EOF) { // a power cut kept the length but not the bytes
			return Chunk{Data: data[:done], Offset: offset, Size: offset + int64(done)}, nil
		}
		if err != nil {
			return Chunk{}, err
		}
	}
	// The writer may have gone around the ring meanwhile, and overwritten some of what was read.
	now, err := readSize(file)
	if oldest := oldestInRing(now); oldest > max(offset, headSize) {
		if offset < headSize {
			data = data[:min(int64(len(data)), headSize-offset)]
		} else {
			lost := min(oldest-offset, int64(len(data)))
			data = data[lost:]
			offset += lost
		}
	}
	return Chunk{Data: data, Offset: offset, Size: size}, err
}

func oldestInRing(size int64) int64 { return size - ringSize + pieceSize }

func readSize(file *os.File) (int64, error) {
	var header [headerSize]byte
	if _, err := file.ReadAt(header[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return 0, err
	}
	return max(0, int64(binary.LittleEndian.Uint64(header[:]))), nil
}
