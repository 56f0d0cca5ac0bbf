package fschange

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

func renameExclusive(source, destination string) error {
	return unix.RenamexNp(source, destination, unix.RENAME_EXCL)
}

func exchange(a, b string) error { return unsupportedIfInvalid(unix.RenamexNp(a, b, unix.RENAME_SWAP)) }

// hasWriter cannot tell on macOS.
func hasWriter(*os.File) bool { return false }

func moveToTrash(path, entry string) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	destination := filepath.Join(home, ".Trash", filepath.Base(path))
	if err := renameNew(entry, destination); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return renameNew(entry, destination+time.Now().Format(" 15.04.05.000"))
}
