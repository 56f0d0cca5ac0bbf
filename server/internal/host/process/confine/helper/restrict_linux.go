package helper

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// MaxProcesses caps a program's processes and threads.
const MaxProcesses = 4096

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

// CapsRoot reports whether root's processes can be capped, which takes Linux 6.14.
// Before that, the setting that does it would be the whole computer's.
func CapsRoot() bool {
	var system unix.Utsname
	var major, minor int
	_ = unix.Uname(&system) // after a failure the version is 0
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > 6 || major == 6 && minor >= 14
}

func capProcesses() error {
	if os.Getuid() == 0 && CapsRoot() { // the limit below does not hold root
		if err := os.WriteFile("/proc/sys/kernel/pid_max", []byte(strconv.Itoa(MaxProcesses)), 0); err != nil {
			return err
		}
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &limit); err != nil {
		return err
	}
	most := min(limit.Cur, MaxProcesses)
	return unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most})
}

// restrictThread takes from this thread, and from all that it starts, every means to undo the walls.
func (p Plan) restrictThread() error {
	// The kernel's session keyring may hold tickets and disk keys. A kernel may also have none.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if err := p.enterLandlock(); err != nil {
		return fmt.Errorf("enter Landlock: %w", err)
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("drop the capabilities: %w", err)
	}
	if err := filterCalls(p.Door != ""); err != nil {
		return fmt.Errorf("filter the system calls: %w", err)
	}
	return nil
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
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	err := errors.Join(allowBelow(ruleset, "/", files), allowBelow(ruleset, "/tmp", handled.Handled_access_fs))
	if p.Terminal && err == nil { // /dev/stdout leads to it by its path outside
		const stream = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE
		err = allowBelow(ruleset, terminalPath, stream)
	}
	if err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func allowBelow(ruleset uintptr, path string, access uint64) error {
	place, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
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

// dropCapabilities leaves none, even to root, who would regain the bounding set at exec.
func dropCapabilities() error {
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) {
			break // past the last one that the kernel knows
		}
		if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
