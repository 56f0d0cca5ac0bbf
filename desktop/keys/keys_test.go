package keys

import (
	"slices"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"ctrl+shift+s": "ctrl+shift+s", "  Shift + CONTROL + S  ": "ctrl+shift+s", "cmd+Page_Down": "super+pagedown",
		"ctrl++": "ctrl++", "+": "+",
		"ctrl+-": "ctrl+-", "alt": "alt", "Return": "enter", "ctrl+Ж": "ctrl+ж", "f12": "f12",
		"": "", "ctrl+": "", "a+b": "", "ctrl+banana": "", "f13": "", "ctrl+\x07": "",
	} {
		if chord, err := Parse(text); chord.String() != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q and %v, want %q", text, chord, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("ctrl+shift++")
	f.Add("Win + é")
	f.Fuzz(func(t *testing.T, text string) {
		chord, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(chord.String()); err != nil || !slices.Equal(again, chord) {
			t.Fatalf("%q is %q, which reads as %q (%v)", text, chord, again, err)
		}
	})
}
