// Package globs checks the patterns that come from outside.
package globs

import (
	"github.com/bmatcuk/doublestar/v4"

	"deskhand/server/fault"
)

// The limits matter because a match tries the alternatives one by one, and cannot be cancelled.
const (
	maxBytes        = 2000
	maxAlternatives = 256
)

// Check says why a pattern cannot be used, if it cannot.
func Check(pattern string) error {
	switch {
	case len(pattern) > maxBytes:
		return fault.Errorf(fault.TooLarge, "the glob has %d bytes; the limit is %d", len(pattern), maxBytes)
	case !doublestar.ValidatePattern(pattern):
		return fault.Errorf(fault.InvalidArgument, "the glob %q is malformed", pattern).
			WithHint("Write it like *.go, src/**/*.{ts,tsx} or !*_test.go.")
	case alternatives(pattern) > maxAlternatives:
		return fault.Errorf(fault.TooLarge, "the braces of the glob spell over %d patterns", maxAlternatives).
			WithHint("Use fewer braces, or * in their place.")
	}
	return nil
}

// alternatives counts the patterns that the braces spell, up to just over the limit.
func alternatives(pattern string) int {
	// A group is one pair of braces. It counts the patterns before its last comma, and those after it.
	type group struct{ finished, current int }
	open := []group{{current: 1}}
	for i := 0; i < len(pattern); i++ {
		inner := &open[len(open)-1]
		switch character := pattern[i]; {
		case character == '\\':
			i++
		case character == '{':
			open = append(open, group{current: 1})
		case character == ',' && len(open) > 1:
			inner.finished += inner.current
			inner.current = 1
		case character == '}' && len(open) > 1:
			open = open[:len(open)-1]
			outer := &open[len(open)-1]
			outer.current = min(outer.current*(inner.finished+inner.current), maxAlternatives+1)
		}
	}
	// A brace in a character class leaves a group open.
	total := 1
	for _, g := range open {
		total = min(total*(g.finished+g.current), maxAlternatives+1)
	}
	return total
}
