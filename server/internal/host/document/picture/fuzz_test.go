package picture

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"
)

func FuzzFittedPictureDecodes(f *testing.F) {
	for _, width := range []int{2, maxSide + 1} {
		var sound bytes.Buffer
		_ = png.Encode(&sound, image.NewGray(image.Rect(0, 0, width, 1)))
		f.Add(sound.Bytes())
	}
	const bmpHeader = "BM:\x00\x00\x00\x00\x00\x00\x006\x00\x00\x00(\x00\x00\x00" +
		"\x01\x00\x00\x00\x01\x00\x00\x00\x01\x00\x18\x00"
	const tinyGIF = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff," +
		"\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"
	f.Add([]byte(bmpHeader + strings.Repeat("\x00", 28)))
	f.Add([]byte(tinyGIF))
	f.Fuzz(func(t *testing.T, raw []byte) {
		config, _, err := image.DecodeConfig(bytes.NewReader(raw))
		if err == nil && config.Width*config.Height > 1<<20 {
			return // it would only be slow
		}
		fitted, err := Fit(t.Context(), raw)
		if err != nil || fitted == nil {
			return
		}
		sent, format, err := image.Decode(bytes.NewReader(fitted.Data))
		if err != nil || "image/"+format != fitted.MIMEType || sent.Bounds().Size() != fitted.Sent ||
			max(fitted.Sent.X, fitted.Sent.Y) > maxSide {
			t.Fatalf("it sends %s of %v: %v", fitted.MIMEType, fitted.Sent, err)
		}
	})
}
