//go:build !headless

package look

import (
	"image/color"
	"math"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/driver/software"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/theme"
)

func TestUnderscoreIsDrawnAtEveryScale(t *testing.T) {
	test.NewTempApp(t).Settings().SetTheme(Theme())
	for _, scale := range []float32{1, 1.1, 1.2, 1.25, 1.3, 1.5, 1.75, 2} {
		surface := software.NewTransparentCanvas()
		surface.SetPadded(false)
		surface.SetScale(scale)
		surface.SetContent(&canvas.Text{
			Text:      "_",
			Color:     color.White,
			TextSize:  12,
			TextStyle: fyne.TextStyle{Monospace: true},
		})
		picture := surface.Capture()
		var ink uint32
		for y := range picture.Bounds().Dy() {
			_, _, _, alpha := picture.At(picture.Bounds().Dx()/2, y).RGBA()
			ink += alpha
		}
		if ink < 0x4000 {
			t.Errorf("at scale %v the underscore has %#x of ink", scale, ink)
		}
	}
}

func luminance(c color.Color) float64 {
	r, g, b, _ := c.RGBA()
	linear := func(v uint32) float64 { return math.Pow((float64(v)/0xFFFF+0.055)/1.055, 2.4) }
	return 0.2126*linear(r) + 0.7152*linear(g) + 0.0722*linear(b)
}

func TestTextMeetsWCAGContrast(t *testing.T) {
	pairs := [][2]fyne.ThemeColorName{
		{theme.ColorNameForegroundOnPrimary, theme.ColorNamePrimary},
		{Ink, theme.ColorNameButton},
		{AddedInk, AddedMark},
		{AddedInk, SoftGood},
		{RemovedInk, RemovedMark},
		{RemovedInk, SoftBad},
	}
	for ink, fill := range soft {
		pairs = append(pairs, [][2]fyne.ThemeColorName{
			{ink, fill},
			{Ink, fill},
			{ink, Paper},
			{ink, theme.ColorNameBackground},
		}...)
	}
	for _, variant := range []fyne.ThemeVariant{theme.VariantLight, theme.VariantDark} {
		for _, pair := range pairs {
			a := luminance(Theme().Color(pair[0], variant))
			b := luminance(Theme().Color(pair[1], variant))
			if ratio := (max(a, b) + 0.05) / (min(a, b) + 0.05); ratio < 4.5 {
				t.Errorf("variant %d: %s on %s has a contrast of %.2f", variant, pair[0], pair[1], ratio)
			}
		}
	}
}

func TestCount(t *testing.T) {
	for number, want := range map[int]string{
		0:       "0 lines",
		1:       "1 line",
		999:     "999 lines",
		1000:    "1,000 lines",
		1234567: "1,234,567 lines",
	} {
		if got := Count(number, "line"); got != want {
			t.Errorf("Count(%d) = %q, want %q", number, got, want)
		}
	}
}
