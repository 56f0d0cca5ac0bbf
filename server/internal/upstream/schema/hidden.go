package schema

import (
	"strings"
	"unicode"

	"deskhand/server/control"
)

func isHidden(r rune) bool {
	return (r < ' ' || r > '~') && !unicode.IsSpace(r) && control.Visible(string(r)) != string(r)
}

// HiddenIn lists the characters of a text that the user could not see. The selector that makes
// a symbol an emoji does not count.
func HiddenIn(text string) (hidden []rune) {
	const asEmoji = '\uFE0F'
	var last rune
	for _, r := range text {
		if isHidden(r) && (r != asEmoji || !unicode.IsSymbol(last)) {
			hidden = append(hidden, r)
		}
		last = r
	}
	return hidden
}

// WithoutHidden drops the invisible characters, so that a client reads only what the user could review.
func WithoutHidden(text string) string {
	return strings.Map(func(r rune) rune {
		if isHidden(r) {
			return -1
		}
		return r
	}, text)
}
