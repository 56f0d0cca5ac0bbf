package picture

import (
	"bytes"
	"image"
	"image/png"
	"math/rand/v2"
	"testing"
)

func noise(t *testing.T, width, height int) []byte {
	canvas := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(canvas.Pix)
	var out bytes.Buffer
	if err := png.Encode(&out, canvas); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestFit(t *testing.T) {
	small := noise(t, 20, 10)
	if got, err := Fit(t.Context(), small); err != nil || !bytes.Equal(got.Data, small) || got.MIMEType != "image/png" {
		t.Errorf("a small image was changed: %v", err)
	}
	if _, err := Fit(t.Context(), small[:len(small)/2]); err == nil {
		t.Error("half an image was accepted")
	}
	got, err := Fit(t.Context(), noise(t, 2000, 1200))
	if err != nil {
		t.Fatal(err)
	}
	sent, _, err := image.DecodeConfig(bytes.NewReader(got.Data))
	if err != nil || len(got.Data) > maxBytes || sent.Width > maxSide || sent.Width != int(2000*got.Scale) {
		t.Errorf("sent %+v in %d bytes at scale %v: %v", sent, len(got.Data), got.Scale, err)
	}
}
