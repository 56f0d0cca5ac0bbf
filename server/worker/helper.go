package worker

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"deskhand/server/internal/host/process/proc"
)

// Helper is a detached copy of this program.
type Helper struct {
	ID            proc.ID
	Input, Output *os.File
	// Gone closes when it has exited.
	Gone <-chan struct{}
}

func spawn(role string, stderr io.Writer) (*Helper, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	theirIn, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	in, theirOut, err := os.Pipe()
	if err != nil {
		_ = out.Close()
		return nil, err
	}
	defer theirOut.Close()
	cmd, err := proc.StartDetached(func() *exec.Cmd {
		cmd := exec.Command(program, role)
		cmd.Dir = filepath.Dir(program) // any other folder would be kept in use
		cmd.Env = proc.OwnEnv().List()
		cmd.Stdin = theirIn
		cmd.Stdout = theirOut
		cmd.Stderr = stderr
		cmd.WaitDelay = time.Second
		return cmd
	})
	if err != nil {
		_ = in.Close()
		_ = out.Close()
		return nil, fmt.Errorf("start a worker: %w", err)
	}
	id, _ := proc.Identify(cmd.Process.Pid)
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_ = cmd.Wait() // leaves no zombie
	}()
	return &Helper{ID: id, Input: out, Output: in, Gone: gone}, nil
}
