package textfile

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMerge(t *testing.T) {
	const conflict = "conflict"
	utf16 := func(text string) string {
		return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"
	}
	for name, test := range map[string]struct{ base, current, wanted, merged string }{
		"neighbouring lines":        {"a\nb\nc\n", "a\nB\nc\n", "A\nb\nc\n", "A\nB\nc\n"},
		"the same line":             {"a\nb\n", "x\nb\n", "y\nb\n", conflict},
		"the same change":           {"a\nb\nc\n", "x\nb\nC\n", "x\nb\nc\n", "x\nb\nC\n"},
		"insertions at one place":   {"a\n", "a\nx\n", "a\ny\n", conflict},
		"a line in a deleted block": {"a\nb\nc\nd\n", "a\nb\nmine\nc\nd\n", "a\nd\n", conflict},
		"a log that has grown":      {"a\nours\n", "a\nours\ntheirs\n", "a\n", "a\ntheirs\n"},
		"a last line without end":   {"a\nb\n", "a\nb\nc\n", "a\nB", conflict},
		"Latin-1":                   {"caf\xe9\nb\n", "caf\xe9\nB\n", "th\xe9\nb\n", "th\xe9\nB\n"},
		"saved with CRLF since":     {"a\nb\nc\n", "a\r\nb\r\nC\r\n", "A\nb\nc\n", "A\r\nb\r\nC\r\n"},
		"saved with a BOM since":    {"a\nb\n", "\xef\xbb\xbfa\nB\n", "A\nb\n", "\xef\xbb\xbfA\nB\n"},
		"UTF-16":                    {utf16("a\nb\nc\n"), utf16("a\nb\nC\n"), utf16("A\nb\nc\n"), utf16("A\nb\nC\n")},
		"binary":                    {"\x00\x01\n\x02\n", "\x00\x01\n\x03\n", "\x00\x04\n\x02\n", conflict},
	} {
		merged, ok := Merge([]byte(test.base), []byte(test.current), []byte(test.wanted))
		if !ok {
			merged = []byte(conflict)
		}
		if string(merged) != test.merged {
			t.Errorf("%s: got %q, want %q", name, merged, test.merged)
		}
	}
}

func TestEditsToOtherLinesAreAllKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var base, current, wanted, both string
		for i := range rapid.IntRange(1, 80).Draw(t, "lines") {
			line := fmt.Sprintf("line %d\n", i)
			changed := rapid.SampledFrom([]string{"", "new " + line, "first " + line + "second " + line}).Draw(t, "to")
			ours, theirs, merged := line, line, line
			switch rapid.IntRange(0, 3).Draw(t, "by") {
			case 0:
				ours, merged = changed, changed
			case 1:
				theirs, merged = changed, changed
			}
			base += line
			current += ours
			wanted += theirs
			both += merged
		}
		if merged, ok := Merge([]byte(base), []byte(current), []byte(wanted)); !ok || string(merged) != both {
			t.Fatalf("got %q, %t; want %q", merged, ok, both)
		}
	})
}

func FuzzMerge(f *testing.F) {
	f.Add("a\nb\n", "a\nB\n")
	f.Add("\xff\xfea\x00\n\x00", "a\r\n\xe9")
	f.Fuzz(func(t *testing.T, base, other string) {
		for _, sides := range [][2]string{{base, other}, {other, base}, {other, other}} {
			merged, ok := Merge([]byte(base), []byte(sides[0]), []byte(sides[1]))
			isText := !strings.Contains(base+other, "\x00")
			if isText && (!ok || string(merged) != other) {
				t.Errorf("a change on one side only gives %q, %t", merged, ok)
			}
		}
	})
}
