package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"deskhand/server/internal/host/text/privatekey"
)

const (
	chunkSize = privatekey.HeadSize
	// A longer line is searched in pieces of this size, which overlap.
	maxLineSize = 16 << 20
	overlap     = maxQueryBytes
)

var buffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// chunk is a run of whole lines, or a piece of one very long line.
type chunk struct {
	text     []byte
	reading  *reading
	unclosed bool // the line goes on in the next chunk
}

// eachChunk reads a file, turning UTF-16 into UTF-8 and lone CRs into LFs,
// until use returns false.
func eachChunk(ctx context.Context, file io.Reader, decoding *reading, use func(chunk) bool) error {
	pooled := buffers.Get().(*[chunkSize]byte)
	defer buffers.Put(pooled)
	text, atEnd, err := fill(file, pooled[:0])
	if err != nil {
		return err
	}
	if decoding.SkipKeys && privatekey.In(text) {
		return ErrPrivateKey
	}
	format, err := decoding.begin(text)
	if err != nil {
		return err
	}
	if format.IsWide() {
		alreadyRead := bytes.NewReader(bytes.Clone(text[format.BOMSize():]))
		file = format.Decoder().Reader(io.MultiReader(alreadyRead, file))
		text, atEnd, err = fill(file, text[:0])
	} else {
		text = text[format.BOMSize():]
	}
	linesEndInCR := bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text[:max(len(text)-1, 0)], '\r') >= 0
	for err == nil {
		if linesEndInCR {
			replaceCRs(text)
		}
		if atEnd {
			use(chunk{text: text, reading: decoding})
			return nil
		}
		goOn := true
		used := bytes.LastIndexByte(text, '\n') + 1
		switch {
		case used > 0:
			goOn = use(chunk{text: text[:used], reading: decoding})
		case len(text) < maxLineSize:
			text = slices.Grow(text, len(text))
		default:
			goOn = use(chunk{text: text, reading: decoding, unclosed: true})
			used = len(text) - overlap
		}
		if !goOn || ctx.Err() != nil {
			return ctx.Err()
		}
		kept := copy(text, text[used:])
		text, atEnd, err = fill(file, text[:kept])
	}
	return err
}

func replaceCRs(text []byte) {
	for i, b := range text {
		if b == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			text[i] = '\n'
		}
	}
}

// fill reads until the buffer is full or the file ends.
func fill(file io.Reader, buffer []byte) (filled []byte, atEnd bool, err error) {
	n, err := io.ReadFull(file, buffer[len(buffer):cap(buffer)])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return buffer[:len(buffer)+n], true, nil
	}
	return buffer[:len(buffer)+n], false, err
}
