package lsp

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"deskhand/server/internal/host/code/outline"
)

func FuzzPositions(f *testing.F) {
	f.Add("a😀b\r\n\nc", 0, 3)
	f.Add("", -1, 9)
	f.Fuzz(func(t *testing.T, text string, line, character int) {
		text = strings.ToValidUTF8(text, "?")
		lines := outline.LinesOf(text)
		offset := Position{line, character}.Offset(text, lines)
		if offset < 0 || offset > len(text) || !utf8.ValidString(text[:offset]) {
			t.Fatalf("the offset is %d", offset)
		}
		if back := PositionOf(text, lines, offset); back.Offset(text, lines) != offset && offset < len(text) {
			t.Fatalf("%d comes back as %+v", offset, back)
		}
	})
}

func FuzzOneOrMany(f *testing.F) {
	for _, seed := range []string{`"a"`, `{"kind":"markdown","value":"a"}`, `{"value":1}`, `7`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		var one, many List[Text]
		raw = strings.TrimSpace(raw)
		if !json.Valid([]byte(raw)) || raw[0] == '[' || raw == "null" {
			return
		}
		err := errors.Join(json.Unmarshal([]byte(raw), &one), json.Unmarshal([]byte("["+raw+"]"), &many))
		if err != nil || len(one) != 1 || !slices.Equal(one, many) {
			t.Fatalf("alone it is %q, and in a list %q: %v", one, many, err)
		}
	})
}
