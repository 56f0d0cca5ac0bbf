package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// floodMegabytes is the most that a gigabyte of output, without a newline,
// adds to the memory of Deskhand and its workers together. A spare worker that
// starts meanwhile counts too.
func floodMegabytes(ctx context.Context, b *bench) (float64, error) {
	ours, err := b.trusted(ctx, 50)
	if err != nil {
		return 0, err
	}
	if err := ours.call(ctx, "run_shell", arguments{"command": "echo warm"}, "warm"); err != nil {
		return 0, err
	}
	binary, err := os.Stat(b.binary)
	if err != nil {
		return 0, err
	}
	self := &process.Process{Pid: int32(os.Getpid())}
	before, done := resident(self, binary), make(chan error, 1)
	if before == 0 {
		return 0, errors.New("no process of Deskhand was found")
	}
	go func() {
		done <- ours.call(ctx, "run_shell", arguments{"command": `head -c 1073741824 /dev/zero | tr '\0' x`}, `"omitted_bytes":10737`)
	}()
	for peak := before; ; {
		select {
		case err := <-done:
			return float64(max(peak, resident(self, binary))-before) / 1e6, err
		case <-time.After(20 * time.Millisecond):
			peak = max(peak, resident(self, binary))
		}
	}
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
