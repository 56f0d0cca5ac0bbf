package git

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

func withoutConsole(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

func interrupt(process *os.Process) error { return process.Kill() }
