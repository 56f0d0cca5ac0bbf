package search

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func matchesOf(t rapid.TB, p *Pattern, text string, skip, contextLines int) (all []Match) {
	collect := func(m Match) bool {
		all = append(all, m)
		return true
	}
	err := p.Matches(context.Background(), strings.NewReader(text), Options{}, skip, contextLines, collect)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// compareWithRegexp holds the needles and the automaton to package regexp.
func compareWithRegexp(t rapid.TB, query, text string, caseSensitive bool) {
	p, err := Compile(query, true, caseSensitive)
	if err != nil {
		return
	}
	if !caseSensitive {
		query = "(?i)" + query
	}
	reference := regexp.MustCompile(query)
	number := 0
	var want, got []int
	for line := range strings.Lines(text) {
		number++
		if reference.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, number)
		}
	}
	for _, match := range matchesOf(t, p, text, 0, 0) {
		got = append(got, match.Number)
	}
	count, _ := p.Count(context.Background(), strings.NewReader(text), Options{})
	if !slices.Equal(got, want) || count.Lines != len(want) {
		t.Fatalf("%q in %q: counted %d, found lines %v; want %v", query, text, count.Lines, got, want)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	atom := rapid.SampledFrom([]string{
		"a", "B", "qz", "QZj", "é", "Я", ".", `\w`, `\s`, `\b`, `\B`, "^", "$", "[qz]", "[^a]", "(qz|jB)", "(?i:qZ)",
		"(a|)", "|", " ",
	})
	piece := rapid.Custom(func(t *rapid.T) string {
		repeat := rapid.SampledFrom([]string{"", "", "", "", "*", "+", "?", "{2}"})
		return atom.Draw(t, "atom") + repeat.Draw(t, "repeat")
	})
	word := rapid.SampledFrom([]string{
		"a", "A", "b", "B", "qz", "QZ", "j", "é", "É", "я", "Я", " ", "\n", "\r\n", "\r", strings.Repeat("-", 37),
		strings.Repeat("--\n", 300),
	})
	rapid.Check(t, func(t *rapid.T) {
		text := "\n" + strings.Join(rapid.SliceOfN(word, 20, 80).Draw(t, "text"), "")
		for range 20 {
			compareWithRegexp(t, strings.Join(rapid.SliceOfN(piece, 1, 5).Draw(t, "query"), ""), text,
				rapid.Bool().Draw(t, "case"))
		}
	})
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`\bfo+(bar|Я)$`, "foobar\r\nfoЯ\nx", false)
	f.Fuzz(func(t *testing.T, query, text string, caseSensitive bool) {
		// Other bytes would be taken for a code page or a binary file, and the
		// two exotic letters fold to ASCII ones only for regexp.
		if query != "" && utf8.ValidString(text) && !strings.ContainsAny(query+text, "\u212A\u017F") &&
			!strings.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\r' }) {
			compareWithRegexp(t, query, "\n"+text, caseSensitive)
		}
	})
}

func TestAutomatonSurvivesTooManyStates(t *testing.T) {
	var text strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&text, "%b\n", i*7919)
	}
	compareWithRegexp(t, `1[01]{14}0$`, text.String(), true)
}

func TestLiteralLongerThanANeedle(t *testing.T) {
	start := strings.Repeat("ab", maxNeedleBytes)
	compareWithRegexp(t, start+"c", start+"d\n"+start+"c\n", true)
}

func TestContextAcrossChunks(t *testing.T) {
	line := func(number int) Line { return Line{number, fmt.Sprintf("line %026d", number)} }
	var text strings.Builder
	const edge = chunkSize / 32
	for number := 1; number <= 2*edge; number++ {
		text.WriteString(line(number).Text + "\n")
	}
	p, _ := Compile(fmt.Sprintf(`0(%d|%d|%d)$`, 1000, edge+2, edge+4), true, true)
	want := []Match{
		{Line: line(edge + 2), Before: []Line{line(edge), line(edge + 1)}, After: []Line{line(edge + 3)}},
		{Line: line(edge + 4), After: []Line{line(edge + 5), line(edge + 6)}},
	}
	if diff := cmp.Diff(want, matchesOf(t, p, text.String(), 1, 2)); diff != "" {
		t.Error(diff)
	}
}

func TestLineLongerThanTheBuffer(t *testing.T) {
	p, _ := Compile("needle", false, true)
	text := "first\n" + strings.Repeat("x", maxLineSize-3) + "needle" + strings.Repeat("x", maxLineSize) +
		"needle\nneedle\n"
	matches := matchesOf(t, p, text, 0, 0)
	count, _ := p.Count(context.Background(), strings.NewReader(text), Options{})
	if count.Lines != 2 || len(matches) != 2 || matches[0].Number != 2 ||
		!strings.Contains(matches[0].Text, "xneedlex") || matches[1].Line != (Line{3, "needle"}) {
		t.Errorf("counted %d, found %+v", count.Lines, matches)
	}
}

func TestPicksOutLiterals(t *testing.T) {
	for query, want := range map[string][]string{
		`func \(\w+ \*?\w+\) Close\(`: {") Close("},
		`TODO|FIXME`:                  {"TODO", "FIXME"},
		`\w+Error\b`:                  {"Error"},
		`(?i)\bMutex`:                 {"mutex"},
		`\w+\s\d+`:                    nil,
	} {
		p, _ := Compile(query, true, true)
		var got []string
		for _, needle := range p.needles {
			got = append(got, string(needle.text))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: needles %q, want %q", query, got, want)
		}
	}
}
