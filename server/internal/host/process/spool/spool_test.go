package spool

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"
)

// The stream repeats with a period that divides no size of the spool.
const period = 65521

func byteAt(offset int64) byte { return byte(offset % period % 251) }

func check(t rapid.TB, chunk Chunk) {
	for i, b := range chunk.Data {
		if b != byteAt(chunk.Offset+int64(i)) {
			t.Fatalf("the byte at %d is wrong", chunk.Offset+int64(i))
		}
	}
}

func TestEndlessStreamKeepsItsHeadAndTail(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spool")
	writer, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	block := make([]byte, 3*period)
	for i := range block {
		block[i] = byteAt(int64(i))
	}
	const size = 700 * 3 * period // round the ring more than twice
	written := make(chan error)
	go func() {
		for range size / len(block) {
			if _, err := writer.Write(block); err != nil {
				written <- err
				return
			}
		}
		written <- writer.Close()
	}()
	for racing := true; racing; {
		select {
		case err = <-written:
			racing = false
		default: // reads the oldest bytes of the ring, just ahead of the writer
			chunk, _ := Read(path, headSize, 1<<20)
			check(t, chunk)
		}
	}
	if info, statErr := os.Stat(path); err != nil || statErr != nil || info.Size() != headerSize+Cap {
		t.Fatal(err, statErr, info)
	}
	edges := []int64{0, headSize, size - ringSize, size - ringSize + pieceSize, Cap + ringSize, size}
	rapid.Check(t, func(t *rapid.T) {
		offset := max(0, rapid.SampledFrom(edges).Draw(t, "edge")+rapid.Int64Range(-300, 300).Draw(t, "beside"))
		chunk, err := Read(path, offset, 400)
		want := min(offset, size)
		end := int64(size)
		if offset < headSize {
			end = headSize
		} else {
			want = max(want, oldestInRing(size))
		}
		if err != nil || chunk.Size != size || chunk.Offset != want || chunk.End() != min(want+400, end) {
			t.Fatalf("got %d to %d of %d, %v", chunk.Offset, chunk.End(), chunk.Size, err)
		}
		check(t, chunk)
	})
}

func TestSpoolThatIsNotThereYetIsEmpty(t *testing.T) {
	if chunk, err := Read(filepath.Join(t.TempDir(), "none"), math.MaxInt64, 10); err != nil || chunk.End() != 0 {
		t.Errorf("got %+v, %v", chunk, err)
	}
}
