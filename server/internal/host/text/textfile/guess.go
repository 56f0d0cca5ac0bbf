package textfile

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/consts"
	"github.com/wlynxg/chardet/probe"
	"golang.org/x/text/encoding/charmap"

	"deskhand/server/fault"
)

// How confident a guess is.
const (
	// likely is what Western text reaches: the library gives it 0.73 at most.
	likely  = 0.7
	certain = 0.9
)

// IsUnsure reports whether the text may well be in another encoding.
func (f Format) IsUnsure() bool { return f.Guessed && !f.IsWide() && f.Confidence < certain }

// guess names the code page of text that is not UTF-8. If there is none, it stays UTF-8 with stray bytes.
func guess(text []byte) Format {
	result := chardet.Detect(nonASCIILines(text))
	found, err := lookup(result.Encoding)
	if err != nil || found.IsWide() {
		return Format{Encoding: utf8Encoding, Guessed: true}
	}
	return Format{Encoding: found, Guessed: true, Confidence: result.Confidence}
}

func isHigh(b byte) bool { return b >= utf8.RuneSelf }

// nonASCIILines are the first lines that are not plain ASCII. More would only take longer.
func nonASCIILines(text []byte) (sample []byte) {
	const enough, lead = 16 << 10, 64
	for line := range bytes.Lines(text) {
		if first := slices.IndexFunc(line, isHigh); first >= 0 {
			line = line[max(first-lead, 0):]
			sample = append(sample, line[:min(len(line), enough-len(sample))]...)
		}
		if len(sample) == enough {
			break
		}
	}
	return sample
}

// guessWide tells UTF-16 and UTF-32 without a BOM from a binary file.
func guessWide(head []byte) (Format, error) {
	wide := probe.NewUTF1632Probe()
	const fewestBytes = 128 // for the library to decide, so a shorter file is repeated
	state := wide.Feed(bytes.Repeat(head, fewestBytes/len(head)+1))
	if state != consts.FoundItProbingState {
		return Format{}, ErrBinary
	}
	found, err := lookup(wide.CharSetName())
	// A table of small numbers has the same pattern of NULs.
	if err != nil || slices.ContainsFunc([]byte(found.decode(head)), isControl) {
		return Format{}, ErrBinary
	}
	return Format{Encoding: found, Guessed: true, Confidence: wide.GetConfidence()}, nil
}

// CheckSpelling refuses characters whose bytes would rest on a weak guess.
// Those that the file has already are safe: they get the bytes that they had.
func (d *Document) CheckSpelling(text string) error {
	if !d.IsUnsure() {
		return nil
	}
	checked := map[rune]bool{}
	for _, r := range text {
		if r < utf8.RuneSelf || checked[r] {
			continue
		}
		checked[r] = true
		if (d.Confidence < likely || d.differsInLatin2(r)) && !strings.ContainsRune(d.Text, r) {
			return d.unsure("it writes " + string(r))
		}
	}
	return nil
}

// differsInLatin2 reports whether a character has other bytes in
// Central European text, which the library takes for Western.
func (d *Document) differsInLatin2(r rune) bool {
	ours, _ := d.appendEncoded(nil, string(r))
	theirs, has := charmap.ISO8859_2.EncodeRune(r)
	return has && !bytes.Equal(ours, []byte{theirs})
}

// checkCut refuses to cut the file at an offset which, in a code page with
// characters of two bytes, would lie inside one.
func (d *Document) checkCut(offset int) error {
	const firstLead, firstTrail = 0x81, 0x40
	if !d.IsUnsure() || offset <= 0 || offset >= len(d.raw) {
		return nil
	}
	if d.raw[offset-1] >= firstLead && d.raw[offset] >= firstTrail {
		return d.unsure("it may cut a character in two")
	}
	return nil
}

func (d *Document) unsure(why string) error {
	return fault.Errorf(fault.Ambiguous,
		"the file's encoding, %s, is an unsure guess, and the edit depends on it: %s", d.Name, why).
		WithHint("Nothing was written. Find the encoding in which read_file shows the text rightly, and pass it to " +
			"replace_exact as encoding.")
}
