package fschange

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

func renameExclusive(source, destination string) error {
	return unix.Renameat2(unix.AT_FDCWD, source, unix.AT_FDCWD, destination, unix.RENAME_NOREPLACE)
}

func exchange(a, b string) error {
	return unsupportedIfInvalid(unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE))
}

// moveToTrash follows the freedesktop.org trash specification.
func moveToTrash(path, entry string) error {
	trash, err := trashFor(path)
	if err == nil {
		filesErr := os.MkdirAll(filepath.Join(trash, "files"), 0o700)
		infoErr := os.MkdirAll(filepath.Join(trash, "info"), 0o700)
		err = errors.Join(filesErr, infoErr)
	}
	if err != nil {
		return fmt.Errorf("there is no trash to move it to: %s", err.Error())
	}
	name := filepath.Base(path)
	if _, err := os.Lstat(filepath.Join(trash, "files", name)); err == nil {
		name += "." + rand.Text()[:6]
	}
	info := filepath.Join(trash, "info", name+".trashinfo")
	record := fmt.Sprintf("[Trash Info]\nPath=%s\nDeletionDate=%s\n",
		(&url.URL{Path: path}).EscapedPath(), time.Now().Format("2006-01-02T15:04:05"))
	if err := os.WriteFile(info, []byte(record), 0o600); err != nil {
		return err
	}
	if err := renameNew(entry, filepath.Join(trash, "files", name)); err != nil {
		_ = os.Remove(info)
		return err
	}
	return nil
}

// trashFor returns the user's trash on the volume of path.
func trashFor(path string) (string, error) {
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		data = filepath.Join(home, ".local", "share")
	}
	if trash := filepath.Join(data, "Trash"); sameVolume(path, nearestExisting(trash)) {
		return trash, nil
	}
	top := filepath.Dir(path)
	for top != "/" && sameVolume(top, filepath.Dir(top)) {
		top = filepath.Dir(top)
	}
	return filepath.Join(top, ".Trash-"+strconv.Itoa(os.Getuid())), nil
}
