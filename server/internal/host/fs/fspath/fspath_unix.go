//go:build unix

package fspath

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

func nativeSpelling(path string) (string, error) { return path, nil }

func linkTarget(dir, target string) (string, error) {
	if filepath.IsAbs(target) {
		return target, nil
	}
	return dir + separator + target, nil // not Join: ".." after a link is not lexical
}

func openNoLinks(path string, flag int) (*os.File, error) {
	const pause, maxWait = time.Millisecond, 2 * time.Second
	var waited time.Duration
	for {
		fd, err := openFD(path, flag|unix.O_CLOEXEC|unix.O_NONBLOCK|unix.O_NOCTTY)
		switch {
		case err == nil:
			return os.NewFile(uintptr(fd), path), nil
		case errors.Is(err, unix.ELOOP):
			return nil, ErrSwapped
		case errors.Is(err, unix.EWOULDBLOCK) && waited < maxWait:
			time.Sleep(pause) // someone has a lease on it, and has been told to give that up
			waited += pause
		case !errors.Is(err, unix.EINTR):
			return nil, err
		}
	}
}

func openDir(path string) (*Dir, error) {
	file, err := openNoLinks(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &Dir{file: file, pinned: pinnedPath(file)}, nil
}

// Sync flushes the folder's entries to disk.
func (d *Dir) Sync() error {
	err := d.file.Sync()
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // network and FUSE file systems have nothing to flush
	}
	return err
}
