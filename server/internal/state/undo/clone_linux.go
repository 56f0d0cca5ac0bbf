package undo

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares the blocks of source, as Btrfs, XFS and ZFS can.
func clone(source *os.File, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(unix.IoctlFileClone(int(file.Fd()), int(source.Fd())), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
