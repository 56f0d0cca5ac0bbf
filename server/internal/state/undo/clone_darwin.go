package undo

import (
	"os"

	"golang.org/x/sys/unix"
)

// clone makes a file that shares the blocks of source, as APFS can.
func clone(source *os.File, path string) error {
	err := unix.Fclonefileat(int(source.Fd()), unix.AT_FDCWD, path, unix.CLONE_NOOWNERCOPY)
	if err != nil {
		return err
	}
	_ = unix.Chflags(path, 0) // a locked file gives a locked clone
	if err = os.Chmod(path, 0o600); err != nil {
		_ = os.Remove(path)
	}
	return err
}
