package fspath

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

// Long returns a resolved path in the form that Win32 calls take at any length.
func Long(path string) (*uint16, error) {
	path = filepath.Clean(path)
	if IsNetwork(path) {
		return windows.UTF16PtrFromString(`\\?\UNC` + path[1:])
	}
	return windows.UTF16PtrFromString(`\\?\` + path)
}

func openHandle(path string, access, share, flags uint32) (windows.Handle, error) {
	name, err := Long(path)
	if err != nil {
		return windows.InvalidHandle, err
	}
	return windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING,
		flags|windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
}

// finalPath is the file system's own name for an open file: real case, long
// names, and the share or folder behind a mapped drive.
func finalPath(handle windows.Handle) (string, error) {
	size := uint32(windows.MAX_PATH)
	for {
		buffer := make([]uint16, size)
		needed, err := windows.GetFinalPathNameByHandle(handle, &buffer[0], size, 0)
		if err != nil {
			return "", err
		}
		if needed < size {
			return filepath.Clean(withoutLongPrefix(windows.UTF16ToString(buffer))), nil
		}
		size = needed + 1
	}
}

func canonical(path string) string {
	handle, err := openHandle(path, 0, shareAll, windows.FILE_FLAG_OPEN_REPARSE_POINT)
	if err != nil {
		if parent := filepath.Dir(path); parent != path {
			return filepath.Join(canonical(parent), filepath.Base(path))
		}
		return path
	}
	defer windows.CloseHandle(handle)
	if final, err := finalPath(handle); err == nil {
		return final
	}
	return path // some RAM disks and virtual drives cannot name a handle
}

// openChecked opens a path, and fails if a link has led somewhere else.
func openChecked(path string, access, share uint32) (*os.File, error) {
	handle, err := openHandle(path, access, share, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(handle), path)
	if final, err := finalPath(handle); err == nil && !sameEntry(final, path) {
		_ = file.Close()
		return nil, ErrSwapped
	}
	return file, nil
}

// sameEntry allows for the top of a share being named with and without
// its final backslash.
func sameEntry(a, b string) bool {
	return Same(filepath.Clean(a+separator), filepath.Clean(b+separator))
}

func openNoLinks(path string, flag int) (*os.File, error) {
	access := uint32(windows.GENERIC_READ)
	switch {
	case flag&os.O_APPEND != 0:
		// Without the right to write elsewhere, every write goes to the end.
		access = windows.FILE_GENERIC_WRITE&^windows.FILE_WRITE_DATA | windows.FILE_READ_ATTRIBUTES
	case flag&os.O_RDWR != 0:
		access |= windows.GENERIC_WRITE
	}
	return openChecked(path, access, shareAll)
}

// openDir does not share deletion, so neither the folder nor any above it can
// be renamed while it is held.
func openDir(path string) (*Dir, error) {
	file, err := openChecked(path, windows.FILE_LIST_DIRECTORY|windows.SYNCHRONIZE, shareAll&^windows.FILE_SHARE_DELETE)
	if err != nil {
		return nil, err
	}
	return &Dir{file: file, pinned: path}, nil
}

// Sync does nothing: on Windows each rename is written through.
func (*Dir) Sync() error { return nil }
