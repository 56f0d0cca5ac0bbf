//go:build unix

package git

import (
	"os"
	"syscall"
)

// interrupt lets git remove its lock files.
func interrupt(process *os.Process) error { return syscall.Kill(-process.Pid, syscall.SIGTERM) }
