//go:build !headless

package look

import (
	"cmp"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"
	"github.com/dustin/go-humanize"

	"deskhand/tray/internal/glyph"
)

// Style is how a Text is set. The zero value is one line of body text.
type Style struct {
	Colour fyne.ThemeColorName
	Size   fyne.ThemeSizeName
	Bold   bool
	Mono   bool
	Centre bool
	// Wrap breaks lines to fit the width, and Cut ends them with an ellipsis.
	Wrap, Cut bool
}

// The usual styles.
var (
	Heading = Style{Size: theme.SizeNameHeadingText, Bold: true}
	Title   = Style{Size: theme.SizeNameSubHeadingText, Bold: true, Wrap: true}
	Strong  = Style{Bold: true}
	Body    = Style{Wrap: true}
	Aside   = Style{Colour: Muted, Wrap: true}
	Note    = Style{Colour: Muted, Size: theme.SizeNameCaptionText, Wrap: true}
	Caption = Style{Colour: Muted, Size: theme.SizeNameCaptionText}
)

// Text is a label without padding. Whatever it is given is escaped, so no
// caller can forget to.
type Text struct {
	widget.BaseWidget
	rich    *widget.RichText
	segment *widget.TextSegment
}

// NewText makes a Text.
func NewText(text string, style Style) *Text {
	richStyle := widget.RichTextStyle{
		ColorName: cmp.Or(style.Colour, Ink),
		SizeName:  cmp.Or(style.Size, theme.SizeNameText),
		TextStyle: fyne.TextStyle{Bold: style.Bold, Monospace: style.Mono},
	}
	t := &Text{segment: &widget.TextSegment{Text: glyph.Escape(text), Style: richStyle}}
	t.rich = widget.NewRichText(t.segment)
	if style.Centre {
		t.segment.Style.Alignment = fyne.TextAlignCenter
	}
	if style.Wrap {
		t.rich.Wrapping = fyne.TextWrapWord
	}
	if style.Cut {
		t.rich.Truncation = fyne.TextTruncateEllipsis
	}
	t.ExtendBaseWidget(t)
	return t
}

// SetText replaces the text.
func (t *Text) SetText(text string) {
	t.segment.Text = glyph.Escape(text)
	t.Refresh()
}

// SetColour replaces the colour.
func (t *Text) SetColour(colour fyne.ThemeColorName) {
	t.segment.Style.ColorName = colour
	t.Refresh()
}

// CreateRenderer implements fyne.Widget.
func (t *Text) CreateRenderer() fyne.WidgetRenderer {
	padding := theme.InnerPadding()
	return widget.NewSimpleRenderer(Pad(-padding, -padding, t.rich))
}

// Count is a number with its noun, such as "1 line" or "20,000 lines".
func Count(number int, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(number)) + " " + noun
}
