package control

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible returns text with every character that could hide or reorder
// others written as an escape: controls (line breaks too), bidi marks,
// invisible and blank characters, and bytes that are not UTF-8. Tabs stay.
func Visible(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02X`, text[0])
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case hides(r):
			fmt.Fprintf(&out, `\u{%04X}`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

const blankBraille = '\u2800'

func hides(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\t' && !unicode.IsPrint(r)
	}
	return !unicode.IsPrint(r) || r == blankBraille ||
		unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
