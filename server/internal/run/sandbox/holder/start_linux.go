package holder

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"

	"deskhand/server/control/socket"
	"deskhand/server/internal/host/process/confine/helper"
	"deskhand/server/internal/host/process/proc"
)

// ready is what a holder prints once it listens. Anything else says why it does not.
const ready = "ready"

// Start starts the holder of a folder, and connects to it.
func Start(ctx context.Context, folder Folder) (net.Conn, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder.Temp(), 0o700); err != nil {
		return nil, err
	}
	said, says, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer said.Close()
	// It must be this very program, even if an update has replaced its file.
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: []string{program, Argument}, Dir: string(folder), Stdout: says}
	cmd.Env = proc.UserEnv().List()
	cmd.SysProcAttr = helper.InUserNamespace(unix.CLONE_NEWNS | unix.CLONE_NEWUTS)
	cmd.SysProcAttr.Setsid = true
	if err := errors.Join(cmd.Start(), says.Close()); err != nil {
		return nil, err
	}
	go cmd.Wait() //nolint:errcheck // it leaves no zombie
	stop := context.AfterFunc(ctx, func() { _ = said.Close() })
	defer stop()
	words, _ := io.ReadAll(said) // what was cut short is not "ready"
	if text := strings.TrimSpace(string(words)); text != ready {
		return nil, cmp.Or(ctx.Err(), errors.New(cmp.Or(text, "its process ended at once")))
	}
	return socket.Dial(ctx, string(folder))
}
