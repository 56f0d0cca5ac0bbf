package spool

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func FuzzDamagedSpoolGivesOnlyWhatItHolds(f *testing.F) {
	for _, size := range []uint64{5, Cap + 1, math.MaxInt64, math.MaxUint64} {
		f.Add(size, []byte("hello"), uint64(1), uint16(100))
		f.Add(size, []byte("hello"), size-2, uint16(100))
	}
	path := filepath.Join(f.TempDir(), "spool")
	f.Fuzz(func(t *testing.T, size uint64, content []byte, from uint64, limit uint16) {
		file := make([]byte, headerSize)
		binary.LittleEndian.PutUint64(file, size)
		if err := os.WriteFile(path, slices.Concat(file, content), 0o600); err != nil {
			t.Fatal(err)
		}
		chunk, err := Read(path, int64(from&math.MaxInt64), int(limit))
		if err != nil || len(chunk.Data) > int(limit) || !bytes.Contains(content, chunk.Data) || chunk.Offset < 0 ||
			chunk.End() > chunk.Size {
			t.Fatalf("got %+v, %v", chunk, err)
		}
	})
}
