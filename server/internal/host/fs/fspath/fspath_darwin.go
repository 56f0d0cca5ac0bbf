package fspath

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// canonical asks the file system for its own spelling: case, Unicode form
// and firmlinks.
func canonical(path string) string {
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_SYMLINK|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return path
	}
	defer unix.Close(fd)
	buffer := new([unix.PathMax]byte)
	var pin runtime.Pinner
	pin.Pin(buffer)
	defer pin.Unpin()
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(buffer)))); err != nil {
		return path
	}
	return unix.ByteSliceToString(buffer[:])
}

func openFD(path string, flags int) (int, error) {
	return unix.Open(path, flags|unix.O_NOFOLLOW_ANY, 0)
}

// pinnedPath cannot pin: macOS has no path that leads through a descriptor.
func pinnedPath(dir *os.File) string { return dir.Name() }
