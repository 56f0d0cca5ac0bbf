package proc

import (
	"maps"
	"slices"
	"sync"

	"github.com/shirou/gopsutil/v4/process"
)

// owned are the process trees that this program answers for, each by its root.
// The operator's API refuses them, so that nothing an agent has started can
// answer for the user.
var owned = struct {
	sync.Mutex
	trees map[ID]func(pid int) bool
}{trees: map[ID]func(int) bool{}}

// OwnFamily answers for a helper that calls Adopt, and for all that stems from
// it, while the helper lives.
func OwnFamily(helper ID) { own(helper, Family{Worker: helper}.Has) }

// OwnDescendants is OwnFamily for a program that adopts nothing, such as an app.
func OwnDescendants(root ID) { own(root, root.IsAncestorOf) }

func own(root ID, has func(pid int) bool) {
	owned.Lock()
	defer owned.Unlock()
	maps.DeleteFunc(owned.trees, func(other ID, _ func(int) bool) bool { return !other.Alive() })
	owned.trees[root] = has
}

// Owned reports whether a process is in a tree that this program answers for.
func Owned(pid int) bool {
	owned.Lock()
	trees := slices.Collect(maps.Values(owned.trees))
	owned.Unlock()
	return slices.ContainsFunc(trees, func(has func(int) bool) bool { return has(pid) })
}

// IsAncestorOf counts a process as its own ancestor.
func (id ID) IsAncestorOf(pid int) bool {
	const deepest = 64 // Windows keeps a dead parent's pid, which can make a loop
	for depth := 0; depth < deepest && pid > 1; depth++ {
		if pid == id.PID {
			return id.Alive()
		}
		parent, err := (&process.Process{Pid: int32(pid)}).Ppid()
		if err != nil {
			return false
		}
		pid = int(parent)
	}
	return false
}
