package lsp

import (
	"bufio"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"deskhand/server/internal/host/code/outline"
)

func TestPositionsCountUTF16AndComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.StringOf(rapid.RuneFrom([]rune("a é中😀\n")))
		before := piece.Draw(t, "before")
		after := piece.Draw(t, "after")
		text := before + after
		lines := outline.LinesOf(text)
		want := Position{
			strings.Count(before, "\n"), len(utf16.Encode([]rune(before[strings.LastIndex(before, "\n")+1:]))),
		}
		if got := PositionOf(text, lines, len(before)); got != want || got.Offset(text, lines) != len(before) {
			t.Fatalf("got %v, which is offset %d; want %v", got, got.Offset(text, lines), want)
		}
		anywhere := Position{rapid.IntRange(-2, 50).Draw(t, "line"), rapid.IntRange(-2, 50).Draw(t, "character")}
		if at := anywhere.Offset(text, lines); strings.ToValidUTF8(text[:at], "") != text[:at] {
			t.Fatalf("%v splits a character", anywhere)
		}
	})
}

func FuzzReadMessage(f *testing.F) {
	f.Add("Content-Length: 19\r\n\r\n{\"id\":1,\"result\":2}")
	f.Add("Content-Length: 99999999999\r\n\r\n")
	f.Fuzz(func(t *testing.T, stream string) {
		m, err := readMessage(bufio.NewReader(strings.NewReader(stream)))
		if err == nil && !strings.Contains(stream, string(m.Result)) {
			t.Fatalf("made up the result %s", m.Result)
		}
	})
}
