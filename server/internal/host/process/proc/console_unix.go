//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

// WithoutConsole gives a helper a session of its own, so that it cannot prompt on Deskhand's terminal.
func WithoutConsole(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
