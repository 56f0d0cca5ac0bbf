package fschange

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"deskhand/server/internal/host/fspath"
)

// settable are the attributes that SetFileAttributes takes.
const settable = windows.FILE_ATTRIBUTE_READONLY | windows.FILE_ATTRIBUTE_HIDDEN | windows.FILE_ATTRIBUTE_SYSTEM |
	windows.FILE_ATTRIBUTE_ARCHIVE | windows.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED | windows.FILE_ATTRIBUTE_TEMPORARY

func addPlatformState(state *State, info fs.FileInfo) {
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		state.Attributes = data.FileAttributes
	}
}

func sameVolume(a, b string) bool {
	return strings.EqualFold(filepath.VolumeName(a), filepath.VolumeName(b))
}

// restoreMetadata gives an entry what the state knows of its attributes and date.
func restoreMetadata(entry string, state State) error {
	if state.Kind == Link || state.ModTime == 0 {
		return nil
	}
	if err := os.Chtimes(entry, time.Time{}, time.Unix(0, state.ModTime)); err != nil {
		return err
	}
	return setAttributes(entry, state.Attributes)
}

func setAttributes(path string, attributes uint32) error {
	name, err := fspath.Long(path)
	if err != nil {
		return err
	}
	if attributes &= settable; attributes == 0 {
		attributes = windows.FILE_ATTRIBUTE_NORMAL
	}
	return windows.SetFileAttributes(name, attributes)
}

// adoptIdentity gives temp the security, attributes and creation date of old.
// It reports whether temp can then take its place unnoticed.
func adoptIdentity(temp, old *os.File) bool {
	info, replaceable := identity(old)
	return replaceable && copySecurity(temp, old) == nil &&
		windows.SetFileTime(windows.Handle(temp.Fd()), &info.CreationTime, nil, nil) == nil &&
		setAttributes(temp.Name(), info.FileAttributes) == nil
}

// identity reports whether a file is no more than a new one can be made to be.
func identity(file *os.File) (info windows.ByHandleFileInformation, replaceable bool) {
	handle := windows.Handle(file.Fd())
	if windows.GetFileInformationByHandle(handle, &info) != nil {
		return info, false
	}
	const bound = windows.FILE_ATTRIBUTE_ENCRYPTED | windows.FILE_ATTRIBUTE_COMPRESSED
	// The list's first field leads to a second stream, such as Zone.Identifier.
	streams := make([]byte, 4096)
	err := windows.GetFileInformationByHandleEx(handle, windows.FileStreamInfo, &streams[0], uint32(len(streams)))
	hasStreams := errors.Is(err, windows.ERROR_MORE_DATA) || err == nil && binary.LittleEndian.Uint32(streams) != 0
	return info, info.NumberOfLinks <= 1 && info.FileAttributes&bound == 0 && !hasStreams
}

func copySecurity(temp, old *os.File) error {
	parts := windows.SECURITY_INFORMATION(windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION)
	wanted, err := windows.GetSecurityInfo(windows.Handle(old.Fd()), windows.SE_FILE_OBJECT, parts)
	if err != nil {
		return nil //nolint:nilerr // FAT and some shares keep none
	}
	given, err := windows.GetSecurityInfo(windows.Handle(temp.Fd()), windows.SE_FILE_OBJECT, parts)
	if err != nil || given.String() == wanted.String() {
		return err
	}
	owner, _, ownerErr := wanted.Owner()
	list, _, listErr := wanted.DACL()
	flags, _, flagsErr := wanted.Control()
	if err := errors.Join(ownerErr, listErr, flagsErr); err != nil {
		return err
	}
	if flags&windows.SE_DACL_PROTECTED != 0 {
		parts |= windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(temp.Name(), windows.SE_FILE_OBJECT, parts, owner, nil, list, nil)
}

// writtenInPlace reports whether a write to path could have torn it.
func writtenInPlace(path string) bool {
	file, err := fspath.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, replaceable := identity(file)
	return !replaceable
}

// makeLink makes a junction where a symbolic link to a folder needs a
// privilege that the user lacks.
func makeLink(entry string, state State) error {
	err := os.Symlink(state.Target, entry)
	if err == nil || state.Attributes&windows.FILE_ATTRIBUTE_DIRECTORY == 0 || !filepath.IsAbs(state.Target) {
		return err
	}
	if err := os.Mkdir(entry, fs.ModePerm); err != nil {
		return err
	}
	dir, err := winio.OpenForBackup(entry, windows.GENERIC_WRITE, 0, windows.OPEN_EXISTING)
	if err == nil {
		data := winio.EncodeReparsePoint(&winio.ReparsePoint{Target: state.Target, IsMountPoint: true})
		err = windows.DeviceIoControl(windows.Handle(dir.Fd()), windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, new(uint32), nil)
		_ = dir.Close()
	}
	if err != nil {
		_ = os.Remove(entry)
	}
	return err
}

func chmod(entry string, mode fs.FileMode) error { return os.Chmod(entry, mode) }

func release(old *os.File) { _ = old.Close() }

func renameOver(source, destination string, old *os.File) error {
	// Windows replaces neither an open file nor a read-only one.
	info, statErr := old.Stat()
	release(old)
	if statErr == nil && info.Mode()&0o200 == 0 {
		_ = chmod(destination, info.Mode()|0o200) // the rename reports a failure
	}
	err := moveFile(source, destination, windows.MOVEFILE_REPLACE_EXISTING)
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		// The file has just been opened for writing, so this is not about
		// rights: it is how Windows refuses to replace an open file.
		return windows.ERROR_SHARING_VIOLATION
	}
	return err
}

func renameNew(source, destination string) error { return moveFile(source, destination, 0) }

func moveFile(source, destination string, flags uint32) error {
	from, fromErr := fspath.Long(source)
	to, toErr := fspath.Long(destination)
	if err := errors.Join(fromErr, toErr); err != nil {
		return err
	}
	return windows.MoveFileEx(from, to, flags|windows.MOVEFILE_WRITE_THROUGH)
}

func isRunningProgram(error) bool { return false }

// retryInUse waits out the brief holds of virus scanners and indexers.
func retryInUse(attempt func() error) error {
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		if err := attempt(); !IsInUse(err) || pause > time.Second {
			return err
		}
		time.Sleep(pause)
	}
}

// IsInUse reports whether another program's hold on a file caused err.
func IsInUse(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

// IsDiskFull reports whether a lack of space caused err.
func IsDiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}
