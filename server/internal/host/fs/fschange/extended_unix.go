//go:build unix

package fschange

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// readExtended returns the extended attributes of a file or folder. On Linux
// they include its ACL and security label.
func readExtended(file *os.File) (Extended, error) {
	fd := int(file.Fd())
	size, err := unix.Flistxattr(fd, nil)
	if err != nil || size == 0 {
		return nil, nil //nolint:nilerr // a file system without any
	}
	names := make([]byte, size)
	if size, err = unix.Flistxattr(fd, names); err != nil {
		return nil, err
	}
	extended := Extended{}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names[:size]), "\x00"), "\x00") {
		length, err := unix.Fgetxattr(fd, name, nil)
		if err != nil {
			return extended, err
		}
		value := make([]byte, length+1) // with no room at all, the call only measures
		if length, err = unix.Fgetxattr(fd, name, value); err != nil {
			return extended, err
		}
		extended[name] = value[:length]
	}
	return extended, nil
}

// restoreExtended sets what the system lets this user set.
func restoreExtended(entry string, extended Extended) {
	for name, value := range extended {
		_ = unix.Lsetxattr(entry, name, value, 0)
	}
}

// copyExtended reports whether it could copy every extended attribute.
func copyExtended(to, from *os.File) bool {
	extended, err := readExtended(from)
	for name, value := range extended {
		if unix.Fsetxattr(int(to.Fd()), name, value, 0) != nil {
			return false
		}
	}
	return err == nil
}
