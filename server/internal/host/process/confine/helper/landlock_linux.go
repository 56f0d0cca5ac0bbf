package helper

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that bring something needed here.
const (
	// ReferABI, of Linux 5.19, is the first that lets a program move a file between its own folders.
	ReferABI    = 2
	truncateABI = 3
	// ScopedABI, of Linux 6.12, is the first to shut abstract Unix sockets, such
	// as X11's, which otherwise only a network namespace does.
	ScopedABI = 6
	socketABI = 9

	accessUnixSocket = 1 << 16
)

// LandlockABI is the version that the kernel offers, or 0.
func LandlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// enterLandlock freezes the mounts, and shuts out every file that is not below the new root.
func (p Plan) enterLandlock() error {
	abi := LandlockABI()
	handled := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1}
	if abi >= truncateABI {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	files := handled.Handled_access_fs
	if abi >= ScopedABI {
		handled.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	if p.SharesNetwork {
		handled.Scoped |= unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if abi >= socketABI {
		handled.Handled_access_fs |= accessUnixSocket
	}
	allowed := map[string]uint64{"/": files, "/tmp": handled.Handled_access_fs}
	if p.Terminal { // /dev/stdout leads to it by its path outside
		allowed[terminalPath] = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	}
	return Landlock(handled, allowed)
}

// Landlock leaves this thread, and all that it starts, only the allowed part of the handled
// rights: at and below each path that exists. The thread must be locked, and never be unlocked.
func Landlock(handled unix.LandlockRulesetAttr, allowed map[string]uint64) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for path, access := range allowed {
		if err := allowBelow(ruleset, path, access); err != nil {
			return err
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allowBelow(ruleset uintptr, path string, access uint64) error {
	place, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil //nolint:nilerr // what is missing needs no right
	}
	defer unix.Close(place)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(place)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
