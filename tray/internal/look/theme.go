//go:build !headless

// Package look is Deskhand's theme and the few widgets that carry it.
package look

import (
	"image/color"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
)

// The colours that Deskhand names. The soft ones are backgrounds.
const (
	Ink                             = theme.ColorNameForeground
	Good                            = theme.ColorNameSuccess
	Caution                         = theme.ColorNameWarning
	Bad                             = theme.ColorNameError
	Accent                          = theme.ColorNameHyperlink
	Muted                           = theme.ColorNamePlaceHolder
	Border                          = theme.ColorNameSeparator
	Clear       fyne.ThemeColorName = "clear"
	Paper       fyne.ThemeColorName = "paper"
	Chrome      fyne.ThemeColorName = "chrome"
	Track       fyne.ThemeColorName = "track"
	Raised      fyne.ThemeColorName = "raised"
	SoftGood    fyne.ThemeColorName = "softGood"
	SoftCaution fyne.ThemeColorName = "softCaution"
	SoftBad     fyne.ThemeColorName = "softBad"
	SoftAccent  fyne.ThemeColorName = "softAccent"

	// A diff's changed lines have inks of their own, which can be read on the marks behind changed words.
	AddedInk    fyne.ThemeColorName = "addedInk"
	AddedMark   fyne.ThemeColorName = "addedMark"
	RemovedInk  fyne.ThemeColorName = "removedInk"
	RemovedMark fyne.ThemeColorName = "removedMark"
)

// palette gives each colour as RGBA, for the light variant and the dark.
var palette = map[fyne.ThemeColorName][2]uint32{
	Ink:         {0x1B1F2AFF, 0xE8EAF0FF},
	Good:        {0x17753AFF, 0x5FD08AFF},
	Caution:     {0xA35A00FF, 0xF2B04EFF},
	Bad:         {0xC4262EFF, 0xFF8085FF},
	Accent:      {0x2B52CCFF, 0x8FACFFFF},
	Muted:       {0x5F6675FF, 0x9AA1B2FF},
	Border:      {0xDDE0E7FF, 0x30343FFF},
	Clear:       {0, 0},
	Paper:       {0xFFFFFFFF, 0x13151AFF},
	Chrome:      {0xEFF1F5FF, 0x22252DFF},
	Track:       {0xE7EAF0FF, 0x262A33FF},
	Raised:      {0xFFFFFFFF, 0x383D4AFF},
	SoftGood:    {0xE3F6E9FF, 0x15301FFF},
	SoftCaution: {0xFDF0D9FF, 0x3A2C12FF},
	SoftBad:     {0xFDE9E9FF, 0x3B1A1EFF},
	SoftAccent:  {0xE4EBFDFF, 0x212C4DFF},
	AddedInk:    {0x11602FFF, 0x86E3A9FF},
	AddedMark:   {0xABE6BDFF, 0x1F5C37FF},
	RemovedInk:  {0xA01B22FF, 0xFFA8ABFF},
	RemovedMark: {0xF9C0C0FF, 0x7A2830FF},

	theme.ColorNameBackground:          {0xF9FAFCFF, 0x1A1C23FF},
	theme.ColorNameOverlayBackground:   {0xF9FAFCFF, 0x22252DFF},
	theme.ColorNameMenuBackground:      {0xFFFFFFFF, 0x22252DFF},
	theme.ColorNamePrimary:             {0x3560E4FF, 0x3F6AEEFF},
	theme.ColorNameForegroundOnPrimary: {0xFFFFFFFF, 0xFFFFFFFF},
	theme.ColorNameButton:              {0xE3E6EDFF, 0x333845FF},
	theme.ColorNameDisabledButton:      {0xE9EBF0FF, 0x2A2D37FF},
	theme.ColorNameDisabled:            {0x9CA2AFFF, 0x6A7080FF},
	theme.ColorNameInputBackground:     {0xFFFFFFFF, 0x13151AFF},
	theme.ColorNameInputBorder:         {0xC0C5D1FF, 0x4A5060FF},
	theme.ColorNameFocus:               {0x14308A59, 0xA9C0FF66},
	theme.ColorNameSelection:           {0x3560E42E, 0x6F93FF40},
	theme.ColorNameScrollBar:           {0x1B1F2A66, 0xE8EAF066},
	theme.ColorNameScrollBarBackground: {0, 0},
	theme.ColorNameShadow:              {0x0000001F, 0x00000055},
}

var sizes = map[fyne.ThemeSizeName]float32{
	theme.SizeNameText:            13,
	theme.SizeNameCaptionText:     11.5,
	theme.SizeNameSubHeadingText:  17,
	theme.SizeNameHeadingText:     21,
	theme.SizeNameInlineIcon:      17,
	theme.SizeNameLineSpacing:     2,
	theme.SizeNameInputRadius:     7,
	theme.SizeNameSelectionRadius: 7,
	theme.SizeNameScrollBarSmall:  6,
}

type deskhandTheme struct{ fyne.Theme }

// Theme follows the system's choice of light or dark.
func Theme() fyne.Theme { return deskhandTheme{theme.DefaultTheme()} }

func (t deskhandTheme) Color(name fyne.ThemeColorName, variant fyne.ThemeVariant) color.Color {
	pair, ok := palette[name]
	if !ok {
		return t.Theme.Color(name, variant)
	}
	rgba := pair[0]
	if variant == theme.VariantDark {
		rgba = pair[1]
	}
	return color.NRGBA{R: uint8(rgba >> 24), G: uint8(rgba >> 16), B: uint8(rgba >> 8), A: uint8(rgba)}
}

func (t deskhandTheme) Size(name fyne.ThemeSizeName) float32 {
	if size, ok := sizes[name]; ok {
		return size
	}
	return t.Theme.Size(name)
}
