package desktop

import (
	"image"
	"image/color"
	"image/draw"
	"slices"

	"deskhand/desktop/system"
)

var blank = image.NewUniform(color.RGBA{R: 0x80, G: 0x80, B: 0x80, A: 0xFF})

// Capture takes a picture of an area of the screen. It greys out Deskhand's own windows
// and, given an app, all that is not that app's, and says whether it did.
func (d *Desktop) Capture(area image.Rectangle, only *system.App) (_ *image.RGBA, greyed bool, _ error) {
	sys, err := d.ready()
	if err != nil {
		return nil, false, err
	}
	before, err := sys.Windows()
	if err != nil {
		return nil, false, err
	}
	picture, err := sys.Capture(area)
	if err != nil {
		return nil, false, err
	}
	// A window may have opened or closed meanwhile.
	after, err := sys.Windows()
	if err != nil {
		return nil, false, err
	}
	for _, windows := range [][]system.Window{before, after} {
		for _, part := range withheld(area, windows, only) {
			draw.Draw(picture, part.Sub(area.Min).Add(picture.Rect.Min), blank, image.Point{}, draw.Src)
			greyed = true
		}
	}
	return picture, greyed, nil
}

// withheld lists the parts of an area in which a window shows that may not be seen.
func withheld(area image.Rectangle, windows []system.Window, only *system.App) []image.Rectangle {
	var parts []image.Rectangle
	for _, window := range slices.Backward(windows) {
		covered := window.Bounds.Intersect(area)
		if window.Hidden || covered.Empty() {
			continue
		}
		var rest []image.Rectangle
		for _, part := range parts {
			rest = append(rest, around(part, covered)...)
		}
		// The program that draws the tray may draw the whole desktop too.
		own := IsOwn(window) && (!window.DrawsTray || window.Popup)
		parts = rest
		if own || only != nil && window.App.PID != only.PID {
			parts = append(parts, covered)
		}
	}
	return parts
}

// around is what is left of a rectangle when a hole is cut out of it.
func around(whole, hole image.Rectangle) []image.Rectangle {
	hole = hole.Intersect(whole)
	if hole.Empty() {
		return []image.Rectangle{whole}
	}
	return slices.DeleteFunc([]image.Rectangle{
		image.Rect(whole.Min.X, whole.Min.Y, whole.Max.X, hole.Min.Y),
		image.Rect(whole.Min.X, hole.Max.Y, whole.Max.X, whole.Max.Y),
		image.Rect(whole.Min.X, hole.Min.Y, hole.Min.X, hole.Max.Y),
		image.Rect(hole.Max.X, hole.Min.Y, whole.Max.X, hole.Max.Y),
	}, image.Rectangle.Empty)
}
