//go:build unix

package git

import (
	"os"
	"os/exec"
	"syscall"
)

func withoutConsole(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// interrupt lets git remove its lock files.
func interrupt(process *os.Process) error { return syscall.Kill(-process.Pid, syscall.SIGTERM) }
