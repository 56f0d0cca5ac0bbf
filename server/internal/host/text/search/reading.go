package search

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"deskhand/server/internal/host/text/textfile"
)

// ErrPrivateKey is a file that Options.SkipKeys has left out.
var ErrPrivateKey = errors.New("it holds a private key")

// Options say how files are read.
type Options struct {
	// Encoding, if set, takes the place of every guess. A file with a BOM, or in valid UTF-8, needs none.
	Encoding *textfile.Format
	SkipKeys bool
}

// reading is what is known of one file's encoding.
type reading struct {
	Options
	format textfile.Format
	// legacy is the best guess so far at the encoding of the parts that are not UTF-8.
	legacy *textfile.Format
}

func (r *reading) begin(head []byte) (_ textfile.Format, err error) {
	r.format, err = textfile.Sniff(head)
	if r.Encoding != nil && r.Encoding.IsWide() && !r.format.BOM && bytes.IndexByte(head, 0) >= 0 {
		r.format, err = textfile.Format{Encoding: r.Encoding.Encoding}, nil
	}
	return r.format, err
}

// decoded gives a chunk in UTF-8.
func (r *reading) decoded(text []byte) []byte {
	if r.format.BOM || r.format.IsWide() || utf8.Valid(text) {
		return text
	}
	if r.Encoding != nil && !r.Encoding.IsWide() {
		r.legacy = r.Encoding
	} else if r.legacy == nil || r.legacy.IsUnsure() || r.legacy.IsUTF8() {
		r.legacy = new(r.format.Refine(text))
	}
	if r.legacy.IsUTF8() {
		return text
	}
	text, _ = r.legacy.Decoder().Bytes(text) // decoders substitute and never fail
	return text
}
