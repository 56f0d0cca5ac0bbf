package textfile

import (
	"strings"
	"testing"

	udiff "github.com/aymanbagabas/go-udiff"
	"pgregory.net/rapid"
)

func TestDiffIsWordedAsUdiffWould(t *testing.T) {
	line := rapid.StringMatching(`[a-z]{0,2}\n`)
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(line, 0, 120).Draw(t, "lines")
		ending := rapid.SampledFrom([]string{"", "end"})
		before := strings.Join(lines, "") + ending.Draw(t, "ending")
		for range min(len(lines), rapid.IntRange(0, 8).Draw(t, "changes")) {
			at := rapid.IntRange(0, len(lines)-1).Draw(t, "at")
			lines[at] = strings.Join(rapid.SliceOfN(line, 0, 2).Draw(t, "new"), "")
		}
		after := strings.Join(lines, "") + ending.Draw(t, "new ending")
		want, err := udiff.ToUnified("a", "b", before, lineEdits(before, after), contextLines)
		if got := Diff("a", "b", before, after); err != nil || got != want {
			t.Errorf("%v: got\n%s\nwant\n%s", err, got, want)
		}
	})
}
