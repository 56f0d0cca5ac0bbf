package patch

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheIndexFindsWhatAScanFinds(t *testing.T) {
	line := rapid.SampledFrom([]string{"a\n", " a\n", "a \n", "b\n", "ab\n", "\n"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(line, 0, 150).Draw(t, "text"), "")
		wanted := strings.Join(rapid.SliceOfN(line, 1, 3).Draw(t, "wanted"), "")
		trim := rapid.SampledFrom([]string{"", " \t"}).Draw(t, "trim")
		scanned := newView(text, trim)
		indexed := newView(text, trim)
		indexed.scans = scansBeforeIndex
		from := rapid.IntRange(0, scanned.count()).Draw(t, "from")
		if got, want := indexed.places(wanted, from, 5), scanned.places(wanted, from, 5); !slices.Equal(got, want) {
			t.Errorf("places %v, want %v", got, want)
		}
		if got, want := indexed.anchorLines("a", from), scanned.anchorLines("a", from); !slices.Equal(got, want) {
			t.Errorf("anchors %v, want %v", got, want)
		}
		if indexed.index == nil || scanned.index != nil {
			t.Error("both were searched the same way")
		}
	})
}
