package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// flushData spares the write of the file's date.
func flushData(file *os.File) error { return unix.Fdatasync(int(file.Fd())) }
