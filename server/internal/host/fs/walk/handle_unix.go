//go:build unix

package walk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/fs/fspath"
)

// handle is an open folder. Everything is opened relative to one, so a link
// swapped in during the walk cannot lead out of the tree.
type handle struct {
	file *os.File
	fd   int
}

func openRoot(path string) (handle, error) {
	file, err := fspath.Open(path)
	if err != nil {
		return handle{}, err
	}
	return handle{file, int(file.Fd())}, nil
}

func (h handle) openFolder(name string) (handle, error) {
	fd, err := openAt(h.fd, name, unix.O_DIRECTORY)
	if err != nil {
		return handle{}, err
	}
	return handle{os.NewFile(uintptr(fd), filepath.Join(h.file.Name(), name)), fd}, nil
}

func openAt(parent int, name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW|flags, 0)
		if err == nil {
			return fd, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return -1, &fs.PathError{Op: "open", Path: name, Err: err}
		}
	}
}

func (h handle) list() ([]fs.DirEntry, error) { return h.file.ReadDir(-1) }

func (h handle) close() { _ = h.file.Close() }

func (h handle) openFile(name string) (io.ReadCloser, error) {
	fd, err := openAt(h.fd, name, unix.O_NONBLOCK)
	if err != nil {
		return nil, err
	}
	return descriptor(fd), nil
}

// descriptor reads a file without the system calls that os.File spends on
// offering it to the poller.
type descriptor int

func (d descriptor) Read(buffer []byte) (int, error) {
	for {
		n, err := unix.Read(int(d), buffer)
		switch {
		case err == nil && n == 0 && len(buffer) > 0:
			return 0, io.EOF
		case !errors.Is(err, unix.EINTR):
			return max(n, 0), err
		}
	}
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

func isDeviceName(string) bool { return false }
