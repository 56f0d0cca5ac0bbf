// Package assets holds Deskhand's icon.
package assets

import (
	"bytes"
	_ "embed"
	"image"
	"image/png"
	"strings"

	"github.com/fyne-io/oksvg"
	"github.com/srwiley/rasterx"
)

//go:embed icon.svg
var icon string

// Variant is the icon for one state. Each has a mark as well as a colour, so
// that nobody needs to tell colours apart.
type Variant struct{ Name, colour, mark string }

const (
	blue  = "#3560E4"
	badge = `<circle cx="48" cy="48" r="16" fill="#FFFFFF"/><circle cx="48" cy="48" r="13.5" fill="#1B1F2A"/>`
)

// The variants.
var (
	Running = Variant{"running", blue, ""}
	Stopped = Variant{"stopped", "#7B8190", badge +
		`<rect x="42" y="42" width="12" height="12" rx="2" ry="2" fill="#FFFFFF"/>`}
	Waiting = Variant{"waiting", "#E8890C", badge +
		`<g fill="#FFFFFF"><circle cx="40.5" cy="48" r="2.7"/><circle cx="48" cy="48" r="2.7"/><circle cx="55.5" cy="48" r="2.7"/></g>`}
	Driving = Variant{"driving", "#8A3FE0", badge +
		`<path d="M43 39 L55.5 50 L49.5 50.6 L52.5 56.5 L49.6 58 L46.8 52 L43 55.6 Z" fill="#FFFFFF"/>`}
	Unhealthy = Variant{"unhealthy", "#D6363C", badge +
		`<g fill="#FFFFFF"><rect x="45.7" y="38.5" width="4.6" height="12" rx="2" ry="2"/><circle cx="48" cy="55" r="2.6"/></g>`}
)

// Image draws the icon, size pixels square.
func (v Variant) Image(size int) image.Image {
	source := strings.NewReplacer(blue, v.colour, "</svg>", v.mark+"</svg>").Replace(icon)
	drawing, err := oksvg.ReadIconStream(strings.NewReader(source))
	if err != nil {
		panic(err) // the source is compiled in
	}
	drawing.SetTarget(0, 0, float64(size), float64(size))
	picture := image.NewRGBA(image.Rect(0, 0, size, size))
	scanner := rasterx.NewScannerGV(size, size, picture, picture.Bounds())
	drawing.Draw(rasterx.NewDasher(size, size, scanner), 1)
	return picture
}

// PNG is Image as a file. Trays do not take SVG.
func (v Variant) PNG(size int) []byte {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, v.Image(size)); err != nil {
		panic(err) // it writes to memory
	}
	return encoded.Bytes()
}
