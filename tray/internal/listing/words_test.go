//go:build !headless

package listing

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func hunk(before, after []string) string {
	diff := fmt.Sprintf("@@ -1,%d +1,%d @@\n", len(before), len(after))
	return diff + "-" + strings.Join(before, "\n-") + "\n+" + strings.Join(after, "\n+") + "\n"
}

// bracketed shows a line's marks.
func bracketed(l line) string {
	text := l.text
	for _, mark := range slices.Backward(l.marks) {
		text = text[:mark.start] + "[" + text[mark.start:mark.end] + "]" + text[mark.end:]
	}
	return text
}

// unmarked is what a line has outside its marks, without its sign and its spaces.
func unmarked(l line) string {
	text := l.text
	for _, mark := range slices.Backward(l.marks) {
		text = text[:mark.start] + text[mark.end:]
	}
	return strings.ReplaceAll(text[1:], " ", "")
}

func TestChangedWordsAreMarked(t *testing.T) {
	for _, want := range [][]string{
		{"-total += item.Price", "+total += item.Price[ * item.Count]"},
		{"-the [red] fox and the [old] dog", "+the [quick brown ]fox and the [lazy] dog"},
		{"-return total([a])", "+// A comment.", "+return total([b])"},
		{"-nothing in common", "+quite another line"},
		{"-[  ]indented", "+[    ]indented"},
		{"-same end", `+same end[\r]`},
	} {
		plain := strings.NewReplacer("[", "", "]", "", `\r`, "\r")
		var after []string
		for _, text := range want[1:] {
			after = append(after, plain.Replace(text[1:]))
		}
		var got []string
		for _, l := range Diff("", hunk([]string{plain.Replace(want[0][1:])}, after)).lines[1:] {
			got = append(got, bracketed(l))
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMarksCoverEveryDifferenceAndSurviveWrapping(t *testing.T) {
	word := rapid.SampledFrom([]string{"a", "total", "é", "中", "_1", " ", "  ", "\t", "(", ".", "\u202E", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.SliceOfN(word, 1, 600).Draw(t, "before")
		after := slices.Clone(before)
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			from := rapid.IntRange(0, len(after)).Draw(t, "from")
			to := rapid.IntRange(from, min(from+3, len(after))).Draw(t, "to")
			after = slices.Replace(after, from, to, rapid.SliceOfN(word, 0, 3).Draw(t, "new")...)
		}
		section := Diff("", hunk([]string{strings.Join(before, "")}, []string{strings.Join(after, "")}))
		old, now := section.lines[1], section.lines[2]
		if len(old.marks)+len(now.marks) > 0 && unmarked(old) != unmarked(now) {
			t.Fatalf("a difference is not marked: %q and %q", bracketed(old), bracketed(now))
		}
		marked := func(lines []line) (text string) {
			for _, l := range lines {
				end := 0
				for _, mark := range l.marks {
					if mark.start < end || mark.end <= mark.start || !utf8.ValidString(l.text[mark.start:mark.end]) {
						t.Fatalf("%q has the marks %v", l.text, l.marks)
					}
					end = mark.end
					text += l.text[mark.start:mark.end]
				}
			}
			return text
		}
		rows := wrap([]Section{section}, float32(rapid.IntRange(20, 120).Draw(t, "width")))
		if got, want := marked(rows), marked(section.lines); got != want {
			t.Fatalf("the rows mark %q, and the lines %q", got, want)
		}
	})
}

func TestMarkingIsBounded(t *testing.T) {
	same := strings.Repeat("same ", 1000)
	m := wordMarker{budget: markingBudget}
	long := m.compare("-"+same+strings.Repeat("a,", 900), "+"+same+strings.Repeat("b,", 900))
	if spent := markingBudget - m.budget; len(long.after) != 1 || spent > 2*longestMarked {
		t.Errorf("a long line takes %d steps, and gets %d marks", spent, len(long.after))
	}
	huge := strings.Repeat(same, 200)
	if lines := Diff("", hunk([]string{huge + "a"}, []string{huge + "b"})).lines; lines[2].marks != nil {
		t.Error("a line of a megabyte is compared")
	}
	before := slices.Repeat([]string{strings.Repeat("same a ", 40)}, 1000)
	after := slices.Repeat([]string{strings.Repeat("same b ", 40)}, 1000)
	if lines := Diff("", hunk(before, after)).lines; lines[1].marks == nil || lines[1000].marks != nil {
		t.Error("the budget does not end the marking of a large diff")
	}
}
