package textfile

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPagesJoinToTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format, line := drawFormat(t)
		lines, endings := drawLines(t, line)
		endings[len(endings)-1] = rapid.SampledFrom([]string{"\n", "x"}).Draw(t, "last")
		stream, err := StreamOf(encodeLines(format, lines, endings), format.Name)
		if err != nil {
			t.Fatal(err)
		}
		budget := rapid.IntRange(4, 40).Draw(t, "budget")
		readFrom := func(offset int64) (text string) {
			for offset < stream.Size() {
				page, err := stream.Page(t.Context(), offset, stream.Size(), budget)
				if err != nil || len(page.Text) > budget || page.End <= offset {
					t.Fatalf("the page at %d is %+v, %v", offset, page, err)
				}
				text, offset = text+page.Text, page.End
			}
			return text
		}
		skipped := rapid.IntRange(0, len(lines)-1).Draw(t, "skipped")
		var want strings.Builder
		for i := skipped; i < len(lines); i++ {
			want.WriteString(lines[i] + endings[i])
		}
		fromTop, _, _ := stream.Advance(t.Context(), stream.Start(), stream.Size(), skipped)
		fromEnd, _ := stream.Tail(t.Context(), len(lines)-skipped)
		if got := readFrom(fromTop); got != want.String() || fromEnd != fromTop {
			t.Fatalf("got %q from %d, and the tail at %d; want %q", got, fromTop, fromEnd, want.String())
		}
	})
}

func TestOffsetInsideACharacterMovesBack(t *testing.T) {
	for _, name := range []string{"utf-8", "utf-16le"} {
		format, _ := NewFormat(name)
		raw, _ := format.Encode("a😀b")
		stream, _ := StreamOf(raw, "")
		for inside := range int64(4) {
			offset := stream.Start() + int64(format.unit) + inside
			if page, _ := stream.Page(t.Context(), offset, stream.Size(), 100); page.Text != "😀b" {
				t.Errorf("%s from %d: got %q", name, offset, page.Text)
			}
		}
	}
}
