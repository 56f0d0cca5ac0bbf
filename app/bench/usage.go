package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// processFamily is a process and its descendants that run the same program.
func processFamily(pid int) []*process.Process {
	members := []*process.Process{{Pid: int32(pid)}}
	program, _ := members[0].Exe() // any of them may end while it is looked at
	for i := 0; i < len(members); i++ {
		children, _ := members[i].Children()
		for _, child := range children {
			if path, _ := child.Exe(); path == program {
				members = append(members, child)
			}
		}
	}
	return members
}

// memory is in megabytes. Private is what a task manager shows: it leaves out
// the pages of programs and libraries, which the system shares and may drop.
type memory struct{ resident, private float64 }

func memoryOf(pid int) (total memory) {
	for _, member := range processFamily(pid) {
		// It counts pages: of the address space, resident, and resident from files.
		counts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", member.Pid))
		var size, resident, shared float64
		_, _ = fmt.Sscan(string(counts), &size, &resident, &shared)
		page := float64(os.Getpagesize()) / 1e6
		total.resident += resident * page
		total.private += (resident - shared) * page
	}
	return total
}

func compareMemory(ours, theirs int, peer string) []finding {
	our := memoryOf(ours)
	their := memoryOf(theirs)
	return []finding{
		{suffix: "-private", ours: our.private, theirs: their.private, unit: "MB", peer: peer},
		{suffix: "-resident", ours: our.resident, theirs: their.resident, unit: "MB", peer: peer},
	}
}

// dropFromPageCache drops programs from the page cache, as they are at login. The kernel
// maps much more of a file that was just written than of one that it reads in.
func dropFromPageCache(ctx context.Context, programs ...string) (err error) {
	for _, program := range programs {
		path, findErr := exec.LookPath(program)
		drop := exec.CommandContext(ctx, "sh", "-c", `sync "$0" && dd if="$0" iflag=nocache count=0`, path)
		_, dropErr := output(drop)
		err = errors.Join(err, findErr, dropErr)
	}
	return err
}

func cpuSeconds(pid int) (total float64) {
	for _, member := range processFamily(pid) {
		if times, err := member.Times(); err == nil {
			total += times.User + times.System
		}
	}
	return total
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
