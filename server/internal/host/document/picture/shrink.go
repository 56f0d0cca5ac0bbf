package picture

import (
	"encoding/binary"
	"image"
	"runtime"
	"sync"
)

// A pixel is spread over a uint64, 16 bits a channel, so that one
// multiplication by a weight of up to 256 weighs all four.
const (
	lowBytes = 0x00FF00FF00FF00FF
	halves   = 0x0080008000800080
)

// span says how much each source pixel, from first on, adds to one target pixel.
type span struct {
	first   int
	weights []uint64 // they sum to 256
}

func spans(from, to int) []span {
	all := make([]span, to)
	for i := range all {
		// In units of 1/to of a source pixel.
		start, end := i*from, (i+1)*from
		all[i].first = start / to
		given := 0
		for pixel := all[i].first; pixel*to < end; pixel++ {
			total := (min((pixel+1)*to, end) - start) * 256 / from
			all[i].weights = append(all[i].weights, uint64(total-given))
			given = total
		}
	}
	return all
}

// shrink averages the pixels that each new one covers, which keeps thin lines
// and small text. x/image's scalers take longer than encoding the whole screen.
func shrink(source *image.RGBA, size image.Point) *image.RGBA {
	if size == source.Rect.Size() {
		return source
	}
	target := image.NewRGBA(image.Rectangle{Max: size})
	columns := spans(source.Rect.Dx(), size.X)
	rows := spans(source.Rect.Dy(), size.Y)
	var workers sync.WaitGroup
	count := runtime.GOMAXPROCS(0)
	for worker := range count {
		workers.Go(func() {
			blended := make([]uint64, source.Rect.Dx())
			for y := worker * size.Y / count; y < (worker+1)*size.Y/count; y++ {
				blendRows(blended, source, rows[y])
				blendColumns(target.Pix[y*target.Stride:], blended, columns)
			}
		})
	}
	workers.Wait()
	return target
}

func blendRows(blended []uint64, source *image.RGBA, rows span) {
	clear(blended)
	for i, weight := range rows.weights {
		row := source.Pix[(rows.first+i)*source.Stride:][:4*len(blended)]
		for x := range blended {
			pixel := uint64(binary.LittleEndian.Uint32(row[4*x:]))
			blended[x] += (pixel&0x00FF00FF | pixel&0xFF00FF00<<24) * weight
		}
	}
}

func blendColumns(row []byte, blended []uint64, columns []span) {
	for x, column := range columns {
		sum := uint64(halves)
		for i, weight := range column.weights {
			sum += (blended[column.first+i] + halves) >> 8 & lowBytes * weight
		}
		sum = sum >> 8 & lowBytes
		binary.LittleEndian.PutUint32(row[4*x:], uint32(sum|sum>>24))
	}
}
