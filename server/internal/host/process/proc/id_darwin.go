package proc

import (
	"strconv"

	"golang.org/x/sys/unix"
)

func inspect(pid int) (status, bool) {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || pid <= 0 || info.Proc.P_stat == zombie {
		return status{}, false
	}
	session, _ := unix.Getsid(pid)
	return status{
		start:   strconv.FormatInt(info.Proc.P_starttime.Nano(), 10),
		parent:  int(info.Eproc.Ppid),
		session: session,
	}, true
}

// Adopt does nothing: macOS gives orphans to launchd, so they are known only
// by their session.
func Adopt() error { return nil }

const adoptsOrphans = false
