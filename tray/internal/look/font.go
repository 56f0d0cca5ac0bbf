//go:build !headless

package look

import (
	"bytes"
	"encoding/binary"
	"sync"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

func (t deskhandTheme) Font(style fyne.TextStyle) fyne.Resource {
	if style.Monospace {
		return deepMono()
	}
	return t.Theme.Font(style)
}

// deepMono is Fyne's fixed-width font with a deeper descent. As it comes, its
// underscore lies on the very edge of a line, and at most sizes Fyne clips it
// away: rm a_b would read as rm a b.
var deepMono = sync.OnceValue(func() fyne.Resource {
	font := bytes.Clone(theme.DefaultTextMonospaceFont().Content())
	// The file starts with its table directory: a tag, a checksum, an offset.
	header := binary.BigEndian.Uint32(font[bytes.Index(font, []byte("hhea"))+8:])
	descent := font[header+6:]
	binary.BigEndian.PutUint16(descent, uint16(int16(binary.BigEndian.Uint16(descent))*7/4))
	return fyne.NewStaticResource("mono.ttf", font)
})
