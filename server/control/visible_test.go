package control

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var visibleCases = map[string]string{
	"plain é 中 😀\ttab":      "plain é 中 😀\ttab",
	"a\r\nb\x1b[2K\x7f":     `a\r\nb\u{001B}[2K\u{007F}`,
	"rm \u202Etxt.exe":      `rm \u{202E}txt.exe`,
	"a\u200Bb\u00A0c\u3164": `a\u{200B}b\u{00A0}c\u{3164}`,
	"\U000E0041\uFE0F\xff":  `\u{E0041}\u{FE0F}\xFF`,
}

func TestVisible(t *testing.T) {
	for text, want := range visibleCases {
		if got := Visible(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzVisible(f *testing.F) {
	for text := range visibleCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := Visible(text)
		if !utf8.ValidString(got) || Visible(got) != got ||
			strings.ContainsFunc(got, func(r rune) bool {
				return r != '\t' && unicode.In(r, unicode.C, unicode.Zl, unicode.Zp)
			}) {
			t.Fatalf("got %q", got)
		}
	})
}
