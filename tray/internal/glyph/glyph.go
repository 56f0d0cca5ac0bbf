// Package glyph knows which characters the fonts can draw, and how wide.
// Fyne draws all the others as one and the same box, which would let two
// different paths look alike.
package glyph

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"strings"
	"sync"
	"unicode/utf8"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/fontscan"

	"deskhand/server/control"
)

const missing = -1

// family finds faces in Fyne's order: its own fonts, then the system's.
type family struct {
	name    string
	bundled fyne.Resource
	faces   []*font.Face
	widths  map[rune]float32
}

var (
	mu   sync.Mutex
	mono = family{name: fontscan.Monospace, bundled: theme.DefaultTextMonospaceFont()}
	sans = family{name: fontscan.SansSerif, bundled: theme.DefaultTextFont()}

	emoji       = sync.OnceValue(func() []*font.Face { return parse(theme.DefaultEmojiFont()) })
	systemFonts = sync.OnceValue(func() *fontscan.FontMap {
		fonts := fontscan.NewFontMap(log.New(io.Discard, "", 0))
		if fonts.UseSystemFonts("") != nil {
			return nil
		}
		return fonts
	})
)

func parse(source fyne.Resource) []*font.Face {
	if source == nil {
		return nil
	}
	face, err := font.ParseTTF(bytes.NewReader(source.Content()))
	if err != nil {
		return nil
	}
	return []*font.Face{face}
}

// width is the advance of r in ems, or missing.
func (f *family) width(r rune) float32 {
	mu.Lock()
	defer mu.Unlock()
	if f.widths == nil {
		f.faces = parse(f.bundled)
		f.widths = map[rune]float32{}
	}
	width, known := f.widths[r]
	if known {
		return width
	}
	width = advance(r, f.faces...)
	if width == missing {
		width = advance(r, emoji()...)
	}
	if width == missing && systemFonts() != nil {
		systemFonts().SetQuery(fontscan.Query{Families: []string{f.name}})
		width = advance(r, systemFonts().ResolveFace(r))
	}
	f.widths[r] = width
	return width
}

func advance(r rune, faces ...*font.Face) float32 {
	for _, face := range faces {
		if face == nil {
			continue
		}
		if id, ok := face.NominalGlyph(r); ok && id != 0 {
			return face.HorizontalAdvance(id) / float32(face.Upem())
		}
	}
	return missing
}

func (f *family) escape(text string) string {
	text = control.Visible(text)
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		// U+FFFD is the box itself.
		if r >= utf8.RuneSelf && (r == utf8.RuneError || f.width(r) == missing) {
			fmt.Fprintf(&out, `\u{%04X}`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Escape is control.Visible, and also escapes what the text font cannot draw.
func Escape(text string) string { return sans.escape(text) }

// EscapeMono is Escape for the fixed-width font.
func EscapeMono(text string) string { return mono.escape(text) }

// Cells is the width of an escaped text's character in the fixed-width font,
// where a letter has 1.
func Cells(r rune) float32 {
	if r < utf8.RuneSelf {
		return 1
	}
	return mono.width(r) / mono.width('m')
}
