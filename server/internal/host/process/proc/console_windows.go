package proc

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// WithoutConsole keeps a helper from opening a window.
func WithoutConsole(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
