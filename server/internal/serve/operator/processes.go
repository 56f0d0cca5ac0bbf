package operator

import (
	"cmp"
	"net/http"
	"os"
	"slices"

	"github.com/shirou/gopsutil/v4/process"

	"deskhand/server/control"
	"deskhand/server/internal/host/process/proc"
)

// ownsProcess reports whether Deskhand started a process, or one of its ancestors.
func (o *Operator) ownsProcess(pid int) bool { return o.Runner.Jobs.Owns(pid) || proc.Owned(pid) }

func (o *Operator) processes(r *http.Request) ([]control.Process, error) {
	ctx := r.Context()
	pids, err := process.PidsWithContext(ctx)
	var self, children []control.Process
	for _, pid := range pids {
		found := control.Process{PID: int(pid), Role: o.roleOf(int(pid))}
		if found.Role == "" {
			continue
		}
		running := &process.Process{Pid: pid}
		memory, err := running.MemoryInfoWithContext(ctx)
		if err != nil {
			continue // it has just ended
		}
		found.MemoryBytes = memory.RSS
		found.Name, _ = running.NameWithContext(ctx)
		if found.Role == control.RoleServer {
			self = append(self, found)
		} else {
			children = append(children, found)
		}
	}
	slices.SortStableFunc(children, func(a, b control.Process) int { return cmp.Compare(b.MemoryBytes, a.MemoryBytes) })
	return append(self, children...), err
}

// roleOf is empty for a process that is none of Deskhand's.
func (o *Operator) roleOf(pid int) control.Role {
	switch {
	case pid == os.Getpid():
		return control.RoleServer
	case !o.ownsProcess(pid):
		return ""
	case o.Runner.Jobs.IsWorker(pid):
		return control.RoleWorker
	case o.Runner.Jobs.Owns(pid):
		return control.RoleCommand
	}
	return control.RoleHelper
}
