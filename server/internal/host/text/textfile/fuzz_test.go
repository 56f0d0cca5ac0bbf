package textfile

import (
	"strings"
	"testing"
)

func FuzzPagesJoinToTheDocument(f *testing.F) {
	for _, seed := range []string{
		"a\r\nb\n", "\xff\xfea\x00\n\x00=\xd8\x00\xde", "\xfe\xff\x00a\x00", "caf\xe9\n", "\xef\xbb\xbf😀\xf0",
	} {
		f.Add([]byte(seed), uint8(0))
	}
	f.Fuzz(func(t *testing.T, raw []byte, budget uint8) {
		document, err := Parse(raw, "")
		if err != nil {
			return
		}
		stream, err := StreamOf(raw, "")
		if err != nil {
			t.Fatal(err)
		}
		var joined strings.Builder
		for at := stream.Start(); at < stream.Size(); {
			page, err := stream.Page(t.Context(), at, stream.Size(), 8+int(budget))
			if err != nil || page.End <= at {
				t.Fatalf("the page at %d is %+v: %v", at, page, err)
			}
			joined.WriteString(page.Text)
			at = page.End
		}
		if got := document.Normalize(joined.String()); got != document.Text {
			t.Fatalf("the pages give %q, and the document %q", got, document.Text)
		}
	})
}
