//go:build unix

package proc

import (
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

const politeWait = grace

// status is what the system says of a live process.
type status struct {
	start           string
	parent, session int
}

// Terminate asks the process to end.
func (id ID) Terminate() error {
	err := id.signal(syscall.SIGTERM)
	_ = id.signal(syscall.SIGCONT) // a stopped process would not hear it
	return err
}

// Has reports whether pid is the worker or a member.
func (f Family) Has(pid int) bool {
	for pid > 1 {
		found, ok := inspect(pid)
		if !ok {
			return false
		}
		if f.Worker == (ID{PID: pid, Start: found.start}) || f.ownsSession(found.session) {
			return true
		}
		pid = found.parent
	}
	return false
}

// ownsSession finds the members that no longer descend from the worker.
func (f Family) ownsSession(session int) bool {
	if session == 0 || session != f.Leader.PID || adoptsOrphans && f.Worker.Alive() {
		return false
	}
	leader, alive := Identify(session)
	return !alive || leader == f.Leader
}

func (f Family) members() []ID {
	pids, _ := process.Pids() // without a list there is nothing to act on
	var members []ID
	for _, pid := range pids {
		if id, ok := Identify(int(pid)); ok && id != f.Worker && f.Has(id.PID) {
			members = append(members, id)
		}
	}
	return members
}
