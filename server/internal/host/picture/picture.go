// Package picture fits an image file to what MCP clients accept.
package picture

import (
	"bytes"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"

	_ "golang.org/x/image/bmp" // as above
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // as above

	"deskhand/server/control"
)

const (
	maxSide   = 1568
	maxBytes  = 700_000 * 3 / 4 // before base64
	maxPixels = 64 << 20
)

// Picture is an image as it is sent.
type Picture struct {
	control.Image
	Width, Height int     // of the original
	Scale         float64 // sent pixels for each original one
}

// Fit returns nil for bytes that are no PNG, JPEG, GIF, WebP or BMP.
func Fit(raw []byte) (*Picture, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(raw))
	if err != nil || config.Width < 1 || config.Height < 1 {
		return nil, nil
	}
	if int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, control.Errorf(control.TooLarge, "the image has %d by %d pixels; the limit is %d million", config.Width, config.Height, maxPixels>>20)
	}
	// Decoded even if it is sent as it is: a broken image can fail a whole chat.
	source, _, err := image.Decode(bytes.NewReader(raw))
	if err != nil {
		return nil, control.Errorf(control.InvalidArgument, "the %s image cannot be decoded: %v", format, err)
	}
	fitted := &Picture{Width: config.Width, Height: config.Height, Scale: min(1, maxSide/float64(max(config.Width, config.Height)))}
	fitted.Image = control.Image{MIMEType: "image/" + format, Data: raw}
	if fitted.Scale == 1 && len(raw) <= maxBytes && format != "bmp" {
		return fitted, nil
	}
	for ; ; fitted.Scale *= 0.75 {
		canvas := image.NewRGBA(image.Rect(0, 0, max(int(float64(config.Width)*fitted.Scale), 1), max(int(float64(config.Height)*fitted.Scale), 1)))
		draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
		draw.BiLinear.Scale(canvas, canvas.Rect, source, source.Bounds(), draw.Over, nil)
		if fitted.Image, err = encode(canvas, format == "jpeg"); err != nil || len(fitted.Data) <= maxBytes {
			return fitted, err
		}
	}
}

// encode prefers PNG, which keeps text sharp, unless the image is a photo.
func encode(canvas image.Image, photo bool) (control.Image, error) {
	var out bytes.Buffer
	if !photo {
		if err := png.Encode(&out, canvas); err != nil || out.Len() <= maxBytes {
			return control.Image{MIMEType: "image/png", Data: out.Bytes()}, err
		}
		out.Reset()
	}
	err := jpeg.Encode(&out, canvas, &jpeg.Options{Quality: 80})
	return control.Image{MIMEType: "image/jpeg", Data: out.Bytes()}, err
}
