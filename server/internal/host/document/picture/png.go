package picture

import (
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"slices"
)

// sampleEvery is how many bands of rows there are for each one that is compressed to estimate the size.
const sampleEvery = 12

// encodePNG writes an opaque image, or reports false if it would be over budget.
// It uses no row filters: on a screen's flat colours that compresses as well, in
// a third of image/png's best time, and photos go as JPEG anyway.
func encodePNG(canvas *image.RGBA) ([]byte, bool) {
	sample, ok := deflate(canvas, sampleEvery)
	sampleIsFair := canvas.Rect.Dy() > 16*sampleEvery
	if !ok || sampleIsFair && len(sample)*sampleEvery > maxBytes*3/4 {
		return nil, false
	}
	pixels, ok := deflate(canvas, 1)
	const signature = "\x89PNG\r\n\x1a\n"
	const bitsPerChannel, trueColour = 8, 2
	header := binary.BigEndian.AppendUint32(nil, uint32(canvas.Rect.Dx()))
	header = binary.BigEndian.AppendUint32(header, uint32(canvas.Rect.Dy()))
	header = append(header, bitsPerChannel, trueColour, 0, 0, 0)
	file := slices.Concat([]byte(signature), chunk("IHDR", header), chunk("IDAT", pixels), chunk("IEND", nil))
	return file, ok && len(file) <= maxBytes
}

// deflate compresses one band of 8 rows in every so many.
func deflate(canvas *image.RGBA, every int) ([]byte, bool) {
	var out limitedBuffer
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
