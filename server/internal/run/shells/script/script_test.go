package script

import (
	"slices"
	"strings"
	"testing"
)

func spell(steps Script) string {
	var all []string
	for _, step := range steps {
		all = append(all, strings.Join(slices.Concat(step.Variables, Texts(step.Words)), "·"))
	}
	return strings.Join(all, " / ")
}

func TestWordsLoseTheirQuotes(t *testing.T) {
	for _, c := range []struct {
		language   Language
		text, want string
	}{
		{Sh, `A=1 g\o 'a b' "c\"d\e" e\ f 2>&1 | x; (y)`, `A=1·go·a b·c"d\e·e f / x / y`},
		{Bash, "git commit -m \"$(cat <<'EOF'\none\n\ntwo\nEOF\n)\"", "cat / git·commit·-m·one\n\ntwo"},
		{Bash, "x \"$(cat <<'EOF'\none\nEOF\nrm y\nEOF\n)\"", ""},
		{Bash, "x \"$(cat <<EOF\n$(rm y)\nEOF\n)\"", ""},
		{Bash, "x a=~/b", ""},
		{Bash, "x \\\n y", ""},
		{PowerShell, `$env:CI = "1"; x 'it''s' "a b" .\c 2>$null | y`, `CI=1 / x·it's·a b·.\c / y`},
		{PowerShell, `x a'b'`, ""},
		{PowerShell, `$env:CI='1' | echo x`, ""},
		{PowerShell, `x |`, ""},
		{PowerShell, `x @a`, ""},
		{PowerShell, `'x' a`, ""},
		{Cmd, `set CI=1&& x --grep="a & b" >NUL & y`, "CI=1 / x·--grep=a & b / y"},
		{Cmd, `x >nullable`, ""},
		{Cmd, `x "%A%"`, ""},
	} {
		if got := spell(Parse(c.language, c.text)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.text, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("CI=1 go test 'a' \"b\" c\\ d 2>&1 | cat && (npm run x; { ls; }) # e")
	f.Add(`gc a.txt, 'b''c' 2>$null | sls "d"; dir /s & type x`)
	f.Fuzz(func(t *testing.T, text string) {
		Rough(text)
		for _, language := range []Language{Sh, Bash, PowerShell, Cmd} {
			steps := Parse(language, text)
			substitutes := strings.Contains(text, "`") || strings.Contains(text, "$(")
			if steps != nil && substitutes && !strings.ContainsAny(text, `'\#`) && language != Cmd {
				t.Fatalf("%q has a substitution, and gave %q", text, spell(steps))
			}
			for i, step := range steps {
				if len(step.Words) == 0 || step.Words[0].End == 0 {
					continue
				}
				// A guard must arrive as the next word, and change nothing else.
				guarded := Parse(language, Insert(language, text, []Insertion{{step.Words[0].End, []string{"--a=.b"}}}))
				want := slices.Clone(steps)
				want[i].Words = slices.Insert(slices.Clone(step.Words), 1, Word{Text: "--a=.b"})
				if spell(guarded) != spell(want) {
					t.Fatalf("%q with a guard gave %q, want %q", text, spell(guarded), spell(want))
				}
			}
		}
	})
}
