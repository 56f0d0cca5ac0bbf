package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/charmbracelet/x/xpty"
	"golang.org/x/sys/windows"
)

func attributes(command Command) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{CmdLine: command.Line}
	if !command.Terminal {
		// A console without a window, which children inherit, so that none of them flashes one.
		attributes.CreationFlags = windows.CREATE_NO_WINDOW
	}
	return attributes
}

// StartDetached starts a process that outlives this one and its console.
func StartDetached(build func() *exec.Cmd) (*exec.Cmd, error) {
	cmd := build()
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_BREAKAWAY_FROM_JOB}
	err := cmd.Start()
	if errors.Is(err, windows.ERROR_ACCESS_DENIED) { // whoever started us forbids leaving their Job Object
		cmd = build()
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS}
		err = cmd.Start()
	}
	return cmd, err
}

// reap waits for the leader, then until no member is left.
func (t *Tree) reap(leader *os.Process, exited chan<- Exit) {
	state, _ := leader.Wait() // without a state the code is -1
	exited <- Exit{Code: state.ExitCode()}
	poll(func() bool { return len(t.members()) == 0 })
}

// screenOf has its own handle, to read what the console prints as it closes.
func screenOf(terminal xpty.Pty) (io.ReadCloser, error) {
	var screen windows.Handle
	self := windows.CurrentProcess()
	source := windows.Handle(terminal.(*xpty.ConPty).OutPipeReadFd())
	err := windows.DuplicateHandle(self, source, self, &screen, 0, false, windows.DUPLICATE_SAME_ACCESS)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(screen), "terminal"), nil
}

// hangUp lets the screen end after what is left to read.
func hangUp(terminal xpty.Pty) { _ = terminal.Close() }

// passDevTools lets the command inherit the two pipes, and names their handles in a flag.
func passDevTools(cmd *exec.Cmd, commands, answers *os.File) error {
	for _, file := range []*os.File{commands, answers} {
		handle := windows.Handle(file.Fd())
		err := windows.SetHandleInformation(handle, windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT)
		if err != nil {
			return err
		}
		inherited := &cmd.SysProcAttr.AdditionalInheritedHandles
		*inherited = append(*inherited, syscall.Handle(handle))
	}
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", commands.Fd(), answers.Fd()))
	return nil
}
