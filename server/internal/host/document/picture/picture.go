// Package picture fits an image file to what MCP clients accept.
package picture

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/draw"
	_ "image/gif" // registers the format
	"image/jpeg"
	_ "image/png" // as above
	"math"

	_ "golang.org/x/image/bmp"  // as above
	_ "golang.org/x/image/webp" // as above

	"deskhand/server/fault"
	"deskhand/server/internal/host/process/budget"
)

const (
	maxSide   = 1568
	maxBytes  = 700_000 * 3 / 4 // before base64
	maxPixels = 64 << 20
	// Decoders and the scaler need memory for each row and column too.
	maxSourceSide = 1 << 16
	// A pixel is held as it is decoded, with up to 16 bits a channel, and again on the canvas.
	bytesPerPixel = 12
)

// Picture is an image as it is sent.
type Picture struct {
	Image
	Width, Height int         // of the original
	Scale         float64     // sent pixels for each original one
	Sent          image.Point // the size that is sent
}

// Fit returns nil for bytes that are no PNG, JPEG, GIF, WebP or BMP.
func Fit(ctx context.Context, raw []byte) (*Picture, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(raw))
	if err != nil || config.Width < 1 || config.Height < 1 {
		return nil, nil
	}
	if int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, fault.Errorf(fault.TooLarge, "the image has %d by %d pixels; the limit is %d million",
			config.Width, config.Height, maxPixels>>20)
	}
	if max(config.Width, config.Height) > maxSourceSide {
		return nil, fault.Errorf(fault.TooLarge, "the image has %d by %d pixels; the limit is %d a side",
			config.Width, config.Height, maxSourceSide)
	}
	release, err := budget.Work.Borrow(ctx, bytesPerPixel*int64(config.Width)*int64(config.Height))
	if err != nil {
		return nil, err
	}
	defer release()
	// It is decoded even if it will be sent unchanged: a broken image can fail a whole chat.
	source, _, err := image.Decode(bytes.NewReader(raw))
	if err != nil {
		return nil, fault.Errorf(fault.InvalidArgument, "the %s image cannot be decoded: %v", format, err)
	}
	if max(config.Width, config.Height) <= maxSide && len(raw) <= maxBytes && format != "bmp" {
		return &Picture{
			Image:  Image{MIMEType: "image/" + format, Data: raw},
			Width:  config.Width,
			Height: config.Height,
			Scale:  1,
			Sent:   source.Bounds().Size(),
		}, nil
	}
	canvas := image.NewRGBA(image.Rect(0, 0, config.Width, config.Height))
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(canvas, canvas.Rect, source, source.Bounds().Min, draw.Over)
	return fit(canvas, format == "jpeg")
}

// FitPixels is Fit for an opaque image, such as a screenshot.
func FitPixels(source *image.RGBA) (*Picture, error) { return fit(source, false) }

// fit shrinks an image step by step until it can be encoded within maxBytes.
func fit(source *image.RGBA, photo bool) (_ *Picture, err error) {
	size := source.Rect.Size()
	fitted := &Picture{Width: size.X, Height: size.Y, Scale: min(1, maxSide/float64(max(size.X, size.Y)))}
	scaled := func(length int) int { return max(int(math.Round(float64(length)*fitted.Scale)), 1) }
	for {
		fitted.Sent = image.Pt(scaled(size.X), scaled(size.Y))
		fitted.Image, err = encode(shrink(source, fitted.Sent), photo)
		if !errors.Is(err, errOverBudget) {
			return fitted, err
		}
		fitted.Scale *= 0.75
	}
}

// encode prefers PNG, which keeps text sharp, unless the image is a photo.
func encode(canvas *image.RGBA, photo bool) (Image, error) {
	if !photo {
		if data, ok := encodePNG(canvas); ok {
			return Image{MIMEType: "image/png", Data: data}, nil
		}
	}
	for _, quality := range []int{80, 50} {
		var out limitedBuffer
		if err := jpeg.Encode(&out, canvas, &jpeg.Options{Quality: quality}); !errors.Is(err, errOverBudget) {
			return Image{MIMEType: "image/jpeg", Data: out}, err
		}
	}
	return Image{}, errOverBudget
}

var errOverBudget = errors.New("the image is over its budget")

// limitedBuffer stops an encoder as soon as its output is too long.
type limitedBuffer []byte

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if len(*b)+len(p) > maxBytes {
		return 0, errOverBudget
	}
	*b = append(*b, p...)
	return len(p), nil
}

// Image is an encoded picture.
type Image struct {
	MIMEType string
	Data     []byte
}
