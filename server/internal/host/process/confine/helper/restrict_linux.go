package helper

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// MaxProcesses caps a program's processes and threads.
const MaxProcesses = 4096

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
