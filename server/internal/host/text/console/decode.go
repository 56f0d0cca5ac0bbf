// Package console turns what a program printed into the text that a person
// would have read on a terminal.
package console

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"deskhand/server/internal/host/text/textfile"
)

// Text decodes output and plays its control sequences: colours vanish, and a
// progress bar leaves its last state.
func Text(raw []byte) string { return render(decode(raw, codePage())) }

// decode goes line by line, because the programs of one script may each have
// their own encoding.
func decode(raw []byte, codePage string) string {
	if format, err := textfile.Sniff(raw); err == nil && format.IsWide() { // wsl.exe, cmd /u
		text, _ := format.Decoder().Bytes(raw[format.BOMSize():]) // decoders substitute and never fail
		return string(text)
	}
	raw = bytes.TrimPrefix(raw, []byte("\uFEFF"))
	if utf8.Valid(raw) {
		return string(raw)
	}
	legacy, err := textfile.NewFormat(codePage)
	if err != nil {
		return strings.ToValidUTF8(string(raw), "\uFFFD")
	}
	var text strings.Builder
	for line := range bytes.Lines(raw) {
		if !utf8.Valid(line) {
			line, _ = legacy.Decoder().Bytes(line)
		}
		text.Write(line)
	}
	return text.String()
}

// WholeEnd shortens raw so that it does not stop within a character or a
// control sequence.
func WholeEnd(raw []byte) []byte {
	const longestSequence = 32
	if at := bytes.LastIndexByte(raw, escape); at >= 0 && len(raw)-at < longestSequence && unfinished.Match(raw[at:]) {
		return raw[:at]
	}
	for at := len(raw) - 1; at >= max(0, len(raw)-utf8.UTFMax); at-- {
		if utf8.RuneStart(raw[at]) {
			if !utf8.FullRune(raw[at:]) {
				return raw[:at]
			}
			break
		}
	}
	return raw
}

// WholeLines shortens raw to end with a line, unless that costs half of it.
func WholeLines(raw []byte) []byte {
	if at := bytes.LastIndexByte(raw, '\n'); at > len(raw)/2 {
		if at+1 < len(raw) && raw[at+1] == 0 { // the other half of a UTF-16 newline
			at++
		}
		return raw[:at+1]
	}
	return WholeEnd(raw)
}

// WholeStart shortens raw, which was cut from a stream, to begin with a line
// or else with a character.
func WholeStart(raw []byte) []byte {
	if at := bytes.IndexByte(raw, '\n'); at >= 0 && at < len(raw)/2 {
		return bytes.TrimPrefix(raw[at+1:], []byte{0})
	}
	for skipped := 1; skipped < utf8.UTFMax && len(raw) > 0 && !utf8.RuneStart(raw[0]); skipped++ {
		raw = raw[1:]
	}
	return raw
}
