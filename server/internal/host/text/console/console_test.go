package console

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestDecode(t *testing.T) {
	for _, c := range []struct{ name, page, raw, want string }{
		{"code page 866", "cp866", "\x8f\xe0\xa8\xa2\xa5\xe2\n", "Привет\n"},
		{"code page 936", "cp936", "\xd6\xd0\xce\xc4\n", "中文\n"},
		{"code page 850", "cp850", "caf\x82", "café"},
		{"a UTF-8 program after a legacy one", "cp866", "\xa4\xa0\nнет\n", "да\nнет\n"},
		{"UTF-16 without a mark", "cp437", "o\x00k\x00\n\x00", "ok\n"},
		{"a BOM", "", "\xEF\xBB\xBFx", "x"},
		{"no code page", "", "a\xffb", "a\uFFFDb"},
		{"an unknown code page", "cp1", "a\xffb", "a\uFFFDb"},
	} {
		if got := decode([]byte(c.raw), c.page); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRender(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"colours", "\x1b[1;31mred\x1b[0m\tplain\n", "red\tplain\n"},
		{"CRLF", "a\r\nb\r\n", "a\nb\n"},
		{"a progress bar", "  1%\r 50%\r100%\ndone\n", "100%\ndone\n"},
		{"a bar that has not finished", "10%\r20%\r", "20%"},
		{"a bar that erases itself", "a long line\r\x1b[Kok\n", "ok\n"},
		{"a shorter last state", "downloading 99%\rdone\n", "done\n"},
		{"two bars", "a 1\nb 1\n\x1b[2A\x1b[2Ka 9\n\x1b[2Kb 9\n", "a 9\nb 9\n"},
		{"a spinner", "wait |\b/\b-\bx", "wait x"},
		{"a title and a link", "\x1b]0;title\a\x1b]8;;http://x\x1b\\text\x1b]8;;\x1b\\", "text"},
		{"a line editor", "\x1b[1G\x1b[0J> \x1b[3G1+1\r\r\n2\r\n", "> 1+1\n2\n"},
		{"a Windows console", "\x1b[?25l\x1b[2J\x1b[m\x1b[Ha\x1b[2Cb\x1b[3;1Hc", "a  b\nc"},
		{"its prompt", "ask>\x1b[K\x1b[1C", "ask> "},
		{"names from find -print0", "a\x00b\x00", "a␀b␀"},
	} {
		if got := render(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestCutsKeepCharactersAndSequencesWhole(t *testing.T) {
	const text = "中😀é\x1b[31m中😀é"
	whole := Text([]byte(text))
	for at := range len(text) {
		if head := WholeLines([]byte(text[:at])); !strings.HasPrefix(whole, Text(head)) {
			t.Errorf("cut at %d: the head is %q", at, head)
		}
		if tail := WholeStart([]byte(text[at:])); !utf8.Valid(tail) || len(tail) < len(text)-at-3 {
			t.Errorf("cut at %d: the tail is %q", at, tail)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add([]byte("a\r\x1b[200Cb\x1b[5A\x1b[K\x1b]0;\xff\n\x1b[J\x1b[9;9H\b"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		text := Text(raw)
		if !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) || len(text) > maxJump*len(raw) {
			t.Errorf("%q became %q", raw, text)
		}
	})
}
