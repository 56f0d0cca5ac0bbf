package desktop

import (
	"image"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"deskhand/desktop/system"
)

// A pixel is withheld exactly if the topmost window there may not be seen.
func TestWithheld(t *testing.T) {
	rectangles := rapid.Custom(func(t *rapid.T) image.Rectangle {
		edge := rapid.IntRange(-12, 12)
		return image.Rect(edge.Draw(t, "x0"), edge.Draw(t, "y0"), edge.Draw(t, "x1"), edge.Draw(t, "y1"))
	})
	granted := system.App{PID: -1}
	rapid.Check(t, func(t *rapid.T) {
		windows := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) system.Window {
			pid := rapid.SampledFrom([]int{granted.PID, -2, os.Getpid()}).Draw(t, "pid")
			return system.Window{
				App:    system.App{PID: pid},
				Bounds: rectangles.Draw(t, "bounds"),
				Hidden: rapid.Bool().Draw(t, "hidden"),
			}
		}), 0, 6).Draw(t, "windows")
		area := rectangles.Draw(t, "area")
		only := rapid.SampledFrom([]*system.App{nil, &granted}).Draw(t, "only")
		parts := withheld(area, windows, only)
		for y := -12; y < 12; y++ {
			for x := -12; x < 12; x++ {
				pixel := image.Pt(x, y)
				top := slices.IndexFunc(windows, func(window system.Window) bool {
					return !window.Hidden && pixel.In(window.Bounds)
				})
				want := pixel.In(area) && top >= 0 &&
					(IsOwn(windows[top]) || only != nil && windows[top].App != granted)
				if slices.ContainsFunc(parts, pixel.In) != want {
					t.Fatalf("at %v, withheld is %t", pixel, !want)
				}
			}
		}
	})
}
