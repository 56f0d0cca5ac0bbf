package picture

import (
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"slices"
)

// sampleEvery is how few bands of rows stand for a whole image.
const sampleEvery = 12

// encodePNG writes an opaque image, or reports false if it would be over budget.
// It filters no row: on a screen's flat colours that compresses as well, in a
// third of image/png's best time, and photos go as JPEG anyway.
func encodePNG(canvas *image.RGBA) ([]byte, bool) {
	if sample, ok := deflate(canvas, sampleEvery); !ok ||
		len(sample)*sampleEvery > maxBytes*3/4 && canvas.Rect.Dy() > 16*sampleEvery {
		return nil, false
	}
	pixels, ok := deflate(canvas, 1)
	const bitsPerChannel, trueColour = 8, 2
	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(canvas.Rect.Dx())),
		uint32(canvas.Rect.Dy()))
	file := slices.Concat([]byte("\x89PNG\r\n\x1a\n"),
		chunk("IHDR", append(header, bitsPerChannel, trueColour, 0, 0, 0)), chunk("IDAT", pixels), chunk("IEND", nil))
	return file, ok && len(file) <= maxBytes
}

// deflate compresses one band of 8 rows in every so many.
func deflate(canvas *image.RGBA, every int) ([]byte, bool) {
	var out budgeted
	stream, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed) // the level is valid
	row := make([]byte, 1+3*canvas.Rect.Dx())
	for y := range canvas.Rect.Dy() {
		if y/8%every != 0 {
			continue
		}
		source := canvas.Pix[y*canvas.Stride:]
		for x := range canvas.Rect.Dx() {
			*(*[3]byte)(row[1+3*x:]) = [3]byte(source[4*x:])
		}
		if _, err := stream.Write(row); err != nil {
			return nil, false
		}
	}
	err := stream.Close()
	return out, err == nil
}

func chunk(kind string, data []byte) []byte {
	framed := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), []byte(kind), data)
	return binary.BigEndian.AppendUint32(framed, crc32.ChecksumIEEE(framed[4:]))
}
