package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// flushData is like File.Sync, but saves time by not flushing the file's dates.
func flushData(file *os.File) error { return unix.Fdatasync(int(file.Fd())) }
