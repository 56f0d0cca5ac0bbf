package store

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// soundLog is what a crash leaves after some transactions.
func soundLog(f *testing.F) []byte {
	db, err := Open(f.Context(), filepath.Join(f.TempDir(), "db"))
	for i := 0; i < 4 && err == nil; i++ {
		_, err = db.Change(f.Context(), "REPLACE INTO control_key VALUES (1, ?)", i)
	}
	if err != nil {
		f.Fatal(err)
	}
	defer db.Close()
	log, err := os.ReadFile(db.logPath())
	if err != nil {
		f.Fatal(err)
	}
	return log
}

func FuzzLogIsDamagedIfAlteredButNotIfCutShort(f *testing.F) {
	log := soundLog(f)
	lastTwo := len(log) - 2*(frameHeadBytes+4096)
	for _, at := range []int{0, 17, logHeaderBytes + 9, 5000, lastTwo - 1, len(log) - 1} {
		f.Add(uint(at), byte(1), log[:logHeaderBytes])
	}
	f.Fuzz(func(t *testing.T, place uint, flip byte, other []byte) {
		at := int(place % uint(len(log)))
		if losesCommits(log[:at]) {
			t.Fatalf("a log that ends after %d bytes counts as damaged", at)
		}
		altered := bytes.Clone(log)
		altered[at] ^= flip
		if at < lastTwo && losesCommits(altered) != (flip != 0) {
			t.Fatalf("byte %d of %d was altered by %d", at, len(log), flip)
		}
		if losesCommits(other) && !losesCommits(slices.Concat(other, log)) {
			t.Fatal("more bytes have mended a log")
		}
	})
}
