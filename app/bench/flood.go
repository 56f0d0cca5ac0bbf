package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// floodMegabytes is how much more memory Deskhand and its workers together
// take, at their peak, for a gigabyte of output without a newline than for a
// command that prints nothing.
func floodMegabytes(ctx context.Context, b *bench) (float64, error) {
	ours, err := b.trusted(ctx, 50)
	if err != nil {
		return 0, err
	}
	binary, err := os.Stat(b.binary)
	if err != nil {
		return 0, err
	}
	self := &process.Process{Pid: int32(os.Getpid())}
	peakDuring := func(command, want string) (peak float64, _ error) {
		done := make(chan error, 1)
		go func() { done <- ours.call(ctx, "run_shell", arguments{"command": command}, want) }()
		for {
			peak = max(peak, float64(resident(self, binary))/1e6)
			select {
			case err := <-done:
				return max(peak, float64(resident(self, binary))/1e6), err
			case <-time.After(20 * time.Millisecond):
			}
		}
	}
	silent, err := peakDuring("sleep 2", `"exit_code":0`)
	if err != nil || silent == 0 {
		return 0, cmp.Or(err, errors.New("no process of Deskhand was found"))
	}
	flooded, err := peakDuring(`head -c 1073741824 /dev/zero | tr '\0' x`, `"omitted_bytes":10737`)
	return max(0, flooded-silent), err // the collector makes either vary by a megabyte
}

// resident adds up the descendants of a process that run the binary.
func resident(parent *process.Process, binary os.FileInfo) (total uint64) {
	children, _ := parent.Children() // any of them may end while it is looked at
	for _, child := range children {
		path, _ := child.Exe()
		info, _ := os.Stat(path)
		if memory, err := child.MemoryInfo(); err == nil && os.SameFile(info, binary) {
			total += memory.RSS + resident(child, binary)
		}
	}
	return total
}
