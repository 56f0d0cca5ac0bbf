package fspath

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

const descriptors = "/proc/self/fd/"

var hasProc = sync.OnceValue(func() bool { return unix.Access(descriptors, unix.X_OK) == nil })

func canonical(path string) string { return path }

func openFD(path string, flags int) (int, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		// Kernels before 5.6 and some container filters lack openat2.
		return openByNames(path, flags)
	}
	return fd, err
}

func openByNames(path string, flags int) (int, error) {
	if IsRoot(path) {
		return unix.Open(path, flags, 0)
	}
	parent, err := openByNames(filepath.Dir(path), unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(parent)
	return unix.Openat(parent, filepath.Base(path), flags|unix.O_NOFOLLOW, 0)
}

func pinnedPath(dir *os.File) string {
	if !hasProc() {
		return dir.Name()
	}
	return descriptors + strconv.Itoa(int(dir.Fd()))
}
