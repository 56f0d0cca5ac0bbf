//go:build !headless

package listing

import (
	"strings"

	"deskhand/tray/internal/glyph"
)

// wrap breaks every line into rows of at most width cells.
func wrap(sections []Section, width float32) []line {
	var rows []line
	for _, section := range sections {
		if section.title != "" && len(section.lines) > 0 {
			rows = append(rows, line{text: section.title, tone: heading})
		}
		for _, rest := range section.lines {
			for offset := 0; ; {
				row := rest
				row.text = rest.text[:fit(rest.text, width)]
				row.marks = spansWithin(rest.marks, offset, offset+len(row.text))
				offset += len(row.text)
				rows = append(rows, row)
				rest.text = rest.text[len(row.text):]
				rest.number = continued
				if rest.text == "" {
					break
				}
			}
		}
	}
	return rows
}

// continued is the number of a row that carries on the one above.
const continued = -1

// fit is how many bytes of text go in a row: up to a space, unless that wastes most of it.
func fit(text string, width float32) int {
	var used float32
	for offset, r := range text {
		used += glyph.Cells(r)
		if used > width && offset > 0 {
			if space := strings.LastIndexByte(text[:offset], ' '); space > offset/3 {
				return space + 1
			}
			return offset
		}
	}
	return len(text)
}
