package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"

	"pgregory.net/rapid"
)

// Each new pixel is the average of what it covers, to within rounding.
func TestShrinkAverages(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := image.Pt(rapid.IntRange(1, 12).Draw(t, "width"), rapid.IntRange(1, 12).Draw(t, "height"))
		to := image.Pt(rapid.IntRange(1, from.X).Draw(t, "new width"), rapid.IntRange(1, from.Y).Draw(t, "new height"))
		source := image.NewRGBA(image.Rectangle{Max: from})
		copy(source.Pix, rapid.SliceOfN(rapid.Byte(), len(source.Pix), len(source.Pix)).Draw(t, "pixels"))
		shrunk := shrink(source, to)
		channels := func(c color.RGBA) [4]int { return [4]int{int(c.R), int(c.G), int(c.B), int(c.A)} }
		for pixel := range to.X * to.Y {
			x, y := pixel%to.X, pixel/to.X
			var sums [4]int
			for part := range from.X * from.Y {
				pixel := source.RGBAAt((x*from.X+part%from.X)/to.X, (y*from.Y+part/from.X)/to.Y)
				for i, value := range channels(pixel) {
					sums[i] += value
				}
			}
			for i, got := range channels(shrunk.RGBAAt(x, y)) {
				if want := sums[i] / (from.X * from.Y); got < want-6 || got > want+6 {
					t.Fatalf("channel %d at %d,%d is %d, want %d", i, x, y, got, want)
				}
			}
		}
	})
}

func TestPNGKeepsEveryPixel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(1, 20).Draw(t, "width")
		height := rapid.IntRange(1, 20).Draw(t, "height")
		source := image.NewRGBA(image.Rect(0, 0, width, height))
		copy(source.Pix, rapid.SliceOfN(rapid.Byte(), len(source.Pix), len(source.Pix)).Draw(t, "pixels"))
		for i := 3; i < len(source.Pix); i += 4 {
			source.Pix[i] = 0xFF
		}
		file, _ := encodePNG(source)
		decoded, err := png.Decode(bytes.NewReader(file))
		if err != nil || !bytes.Equal(decoded.(*image.RGBA).Pix, source.Pix) {
			t.Fatalf("it does not read back: %v", err)
		}
	})
}
