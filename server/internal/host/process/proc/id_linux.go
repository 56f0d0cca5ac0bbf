package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// bootID goes into each start time, since those count from boot. That keeps them steady when the clock is set.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
})

func inspect(pid int) (status, bool) {
	const state, parent, session, threads, start = 0, 1, 3, 17, 19
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name before these fields may itself hold brackets and spaces.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if err != nil || len(fields) <= start {
		return status{}, false
	}
	// A process whose first thread has left shows as a zombie while the others run.
	if fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1" {
		return status{}, false
	}
	found := status{start: bootID() + "/" + fields[start]}
	found.parent, _ = strconv.Atoi(fields[parent])
	found.session, _ = strconv.Atoi(fields[session])
	return found, true
}

// Adopt makes this process responsible for all that it starts from now on:
// orphans, daemons included, become its children.
func Adopt() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// adoptsOrphans says that a process without children has no descendants.
const adoptsOrphans = true
