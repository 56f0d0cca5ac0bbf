package glyph

import "testing"

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"café раз …":        "café раз …",
		"a\u202Eb\u200Bc\n": `a\u{202E}b\u{200B}c\n`,
		"\xFF \uFFFD":       `\xFF \u{FFFD}`,
	} {
		if got, fixed := Escape(text), EscapeMono(text); got != want || fixed != want {
			t.Errorf("%q is shown as %q and %q, want %q", text, got, fixed, want)
		}
	}
}

func TestCharacterThatNoFontHasIsEscaped(t *testing.T) {
	// Which those are depends on the system's fonts, but none has all of the rarest ideographs.
	for r := rune(0x31350); r < 0x31400; r++ {
		if mono.width(r) == missing {
			if got := EscapeMono(string(r)); len(got) != len(`\u{31350}`) {
				t.Fatalf("%U is shown as %q", r, got)
			}
			return
		}
	}
	t.Fatal("every rare ideograph counts as drawable")
}
