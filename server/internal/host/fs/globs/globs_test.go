package globs

import (
	"strings"
	"testing"
)

func TestAlternatives(t *testing.T) {
	for pattern, want := range map[string]int{
		"*.go":                      1,
		"a,b":                       1,
		`\{a,b\}`:                   1,
		"{a,b}/{c,d,e}":             6,
		"{a,{b,c}}x":                3,
		"[{]{a,b}":                  2,
		strings.Repeat("{a,a}", 36): maxAlternatives + 1,
	} {
		if got := alternatives(pattern); got != want {
			t.Errorf("%s spells %d, want %d", pattern, got, want)
		}
	}
}
