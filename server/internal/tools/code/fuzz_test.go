package code

import (
	"strings"
	"testing"
	"unicode/utf8"

	"deskhand/server/internal/host/code/lsp"
	"deskhand/server/internal/host/text/textfile"
)

func FuzzServersEditsFitOrAreRefused(f *testing.F) {
	f.Add("a😀b\r\nc\n", []byte{0, 1, 0, 3, 1, 0, 9, 0})
	f.Add("a\rb", []byte{0, 2, 0, 1})
	f.Fuzz(func(t *testing.T, text string, places []byte) {
		const inserted = "\u2603"
		document, err := textfile.Parse([]byte(text), "utf-8")
		if err != nil || strings.Contains(text, inserted) || !utf8.ValidString(text) {
			return
		}
		var edits []lsp.TextEdit
		for ; len(places) >= 4; places = places[4:] {
			at := func(i int) lsp.Position { return lsp.Position{Line: int(places[i]), Character: int(places[i+1])} }
			edits = append(edits, lsp.TextEdit{Range: lsp.Range{Start: at(0), End: at(2)}, NewText: inserted})
		}
		file := &rewrite{path: "a.go", document: document}
		if file.apply(edits, nil) != nil {
			return
		}
		rest := text
		pieces := strings.Split(string(file.content), inserted)
		for _, piece := range pieces {
			var kept bool
			_, rest, kept = strings.Cut(rest, piece)
			if !kept || len(pieces) != file.edits+1 {
				t.Fatalf("%d edits made %q", file.edits, file.content)
			}
		}
	})
}
