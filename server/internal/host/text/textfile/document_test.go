package textfile

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	udiff "github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"
)

func TestDetect(t *testing.T) {
	for _, c := range []struct{ raw, encoding, text string }{
		{"", "utf-8", ""},
		{"\xEF\xBB\xBFé\r\n", "utf-8", "é\n"},
		{"caf\xE9", "windows-1252", "café"},
		{"é é \xFF", "utf-8", "é é \uFFFD"},
		{"\xFF\xFEa\x00\r\x00\n\x00", "utf-16le", "a\n"},
		{"\xFE\xFF\x00a\xD8\x3D\xDE\x00", "utf-16be", "a😀"},
		{"a\x00b\x00\xE9\x00\n\x00", "utf-16le", "abé\n"},
		{"\x00a\x00b\x00\n", "utf-16be", "ab\n"},
		{"\xFF\xFE\x00\x00a\x00\x00\x00", "utf-32le", "a"},
		{"# coding: cp1251\n\xF0\xE0\xE7", "windows-1251", "# coding: cp1251\nраз"},
		{"<?xml encoding=\"Shift_JIS\"?>\x93\xFA", "shift_jis", "<?xml encoding=\"Shift_JIS\"?>日"},
		{
			"name,city\nZoe\x00,Cologne\nAnn,Paris\nBo,Rome\n", "utf-8",
			"name,city\nZoe\x00,Cologne\nAnn,Paris\nBo,Rome\n",
		},
		{"a\rb\r", "utf-8", "a\nb\n"},
		{"10%\r20%\ndone\n", "utf-8", "10%\r20%\ndone\n"},
		{"\x1b[1mbold\x1b[0m\n", "utf-8", "\x1b[1mbold\x1b[0m\n"},
	} {
		doc, err := Parse([]byte(c.raw), "")
		if err != nil || doc.Text != c.text || strings.Replace(doc.Name, "cp", "windows-", 1) != c.encoding {
			t.Errorf("Parse(%q) = %+v, %v; want %q in %s", c.raw, doc, err, c.text, c.encoding)
		}
	}
	for _, raw := range []string{
		"\x7fELF\x02\x01\x01\x00\x00\x00", "abc\x00def\x00", "%PDF-1.4\n", "\x01\x02\x03\x04\x05", "\x00\x00\x00\x00",
	} {
		if _, err := Parse([]byte(raw), ""); !errors.Is(err, ErrBinary) {
			t.Errorf("Parse(%q) = %v, want ErrBinary", raw, err)
		}
	}
	if _, err := Parse(nil, "iso-2022-jp"); err == nil {
		t.Error("an encoding with shift states was accepted")
	}
}

func TestApplyKeepsUntouchedBytes(t *testing.T) {
	for _, c := range []struct{ raw, old, new, want string }{
		{"a\r\nb\nc\r\n", "a\nb\nc", "a\nX\nc", "a\r\nX\nc\r\n"},
		{"a\r\nb\nc\r\n", "a\nb\nc\n", "a\nc\n", "a\r\nc\r\n"},
		{"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nB\nC\nD", "A\r\nB\nC\r\nD\n"},
		{"a\nb\nc\r\n", "c", "c\nd", "a\nb\nc\r\nd\r\n"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"},
		{"éé x\xFFy\xFEz", "x\uFFFDy\uFFFDz", "1\uFFFD2\uFFFD3", "éé 1\xFF2\xFE3"},
		{"\xFF\xFEa\x00\x00\xD8b\x00c", "b", "é", "\xFF\xFEa\x00\x00\xD8\xE9\x00c"},
	} {
		doc, _ := Parse([]byte(c.raw), "")
		at := strings.Index(doc.Text, c.old)
		got, err := doc.Apply([]Edit{{Start: at, End: at + len(c.old), New: c.new}})
		if err != nil || string(got) != c.want {
			t.Errorf("%q with %q for %q = %q, %v; want %q", c.raw, c.new, c.old, got, err, c.want)
		}
	}
}

var alphabets = map[string][]rune{
	"utf-8":        []rune("ab é中😀"),
	"utf-16le":     []rune("ab é中😀\u0a00"),
	"utf-16be":     []rune("ab é中😀\u0a00"),
	"utf-32be":     []rune("ab 😀"),
	"windows-1252": []rune("ab é€"),
	"cp866":        []rune("ab раз"),
	"shift_jis":    []rune("ab 表日ｱ"),
	"gbk":          []rune("ab 中文"),
}

func drawFormat(t *rapid.T) (Format, *rapid.Generator[string]) {
	name := rapid.SampledFrom([]string{
		"utf-8", "utf-16le", "utf-16be", "utf-32be", "windows-1252", "cp866", "shift_jis", "gbk",
	}).Draw(t, "encoding")
	format, err := NewFormat(name)
	if err != nil {
		t.Fatal(err)
	}
	return format, rapid.StringOfN(rapid.RuneFrom(alphabets[name]), 0, 12, -1)
}

func drawLines(t *rapid.T, line *rapid.Generator[string]) (lines, endings []string) {
	lines = rapid.SliceOfN(line, 1, 12).Draw(t, "lines")
	return lines, rapid.SliceOfN(rapid.SampledFrom([]string{"\n", "\r\n"}), len(lines), len(lines)).Draw(t, "endings")
}

func encodeLines(format Format, lines, endings []string) []byte {
	var text strings.Builder
	for i := range lines {
		text.WriteString(lines[i] + endings[i])
	}
	raw, _ := format.Encode(text.String())
	return raw
}

// Replacing the whole text, with one line changed, changes that line alone.
func TestRewritingChangesOneLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format, line := drawFormat(t)
		lines, endings := drawLines(t, line)
		doc, err := Parse(encodeLines(format, lines, endings), format.Name)
		if err != nil {
			t.Fatal(err)
		}
		lines[rapid.IntRange(0, len(lines)-1).Draw(t, "changed")] = "X" + line.Draw(t, "new")
		got, err := doc.Apply([]Edit{{End: len(doc.Text), New: strings.Join(lines, "\n") + "\n"}})
		if want := encodeLines(format, lines, endings); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestLineEditsGiveTheSecondText(t *testing.T) {
	lines := rapid.SliceOfN(rapid.StringMatching(`[a-h]{0,3}\n?`), 0, 300)
	rapid.Check(t, func(t *rapid.T) {
		before := strings.Join(lines.Draw(t, "before"), "")
		after := strings.Join(lines.Draw(t, "after"), "")
		if got, err := udiff.Apply(before, lineEdits(before, after)); err != nil || got != after {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestDiffOfManyChangesStaysSmall(t *testing.T) {
	var before, after strings.Builder
	for i := range 5000 {
		line := string(rune(0x4E00+i)) + "\n"
		before.WriteString(line)
		if i%10 == 0 {
			line = "changed\n"
		}
		after.WriteString(line)
	}
	if removed := strings.Count(Diff("a", "b", before.String(), after.String()), "\n-"); removed != 500 {
		t.Errorf("the diff removes %d lines, want 500", removed)
	}
}

// Whatever the bytes, an insertion keeps all of them, in order.
func FuzzInsert(f *testing.F) {
	f.Add([]byte("a\r\n\xFFé\xE4\xB8"), uint(2))
	f.Add([]byte("\xFF\xFEa\x00\x00\xD8\r\x00\n"), uint(1))
	f.Fuzz(func(t *testing.T, raw []byte, at uint) {
		doc, err := Parse(raw, "")
		if err != nil {
			return
		}
		start := int(at % uint(len(doc.Text)+1))
		for start < len(doc.Text) && !utf8.RuneStart(doc.Text[start]) {
			start++
		}
		got, err := doc.Apply([]Edit{{Start: start, End: start, New: "X"}})
		head := commonBytes(raw, got)
		if err != nil || len(got) != len(raw)+doc.unit || !bytes.HasSuffix(got, raw[head:]) {
			t.Fatalf("inserting at %d gave %q, %v", start, got, err)
		}
		Nearest(doc.Text, doc.Text[start:]+"?")
	})
}

func commonBytes(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
