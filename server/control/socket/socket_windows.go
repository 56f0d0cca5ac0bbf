package socket

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

// Listen opens the named pipe of a folder, for this user only.
func Listen(dir string) (net.Listener, error) {
	name, user, err := address(dir)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		listener, err := winio.ListenPipe(name, &winio.PipeConfig{
			SecurityDescriptor: "O:" + user.String() + "D:P(A;;GA;;;" + user.String() + ")",
			InputBufferSize:    64 << 10,
			OutputBufferSize:   64 << 10,
		})
		if err != nil {
			return nil, err
		}
		// Wine connects the first caller to the instance that only reserves the
		// name, where nobody answers. This uses it up; on Windows it finds the pipe busy.
		first, err := os.OpenFile(name, os.O_RDWR, 0)
		if err == nil {
			_ = first.Close()
		}
		if err == nil || attempt == 2 {
			return listener, nil
		}
		_ = listener.Close() // under Wine another caller got that instance, and would wait for ever
	}
}

// Dial connects to the named pipe of a folder.
func Dial(ctx context.Context, dir string) (net.Conn, error) {
	name, user, err := address(dir)
	if err != nil {
		return nil, err
	}
	conn, err := winio.DialPipeContext(ctx, name)
	if err != nil {
		return nil, err
	}
	// Pipe names are shared by all users, so another could have taken this one.
	if !isOwnedBy(conn, user) {
		return nil, errors.Join(errors.New("the control pipe belongs to another user"), conn.Close())
	}
	return conn, nil
}

func isOwnedBy(pipe net.Conn, user *windows.SID) bool {
	security, err := windows.GetSecurityInfo(handleOf(pipe), windows.SE_KERNEL_OBJECT,
		windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return false
	}
	owner, _, err := security.Owner()
	return err == nil && owner != nil && owner.Equals(user)
}

func address(dir string) (string, *windows.SID, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return "", nil, err
	}
	return `\\.\pipe\deskhand-` + shortName(user.User.Sid.String()+strings.ToLower(dir)), user.User.Sid, nil
}

// PeerPID names the process at the other end of an accepted connection.
func PeerPID(conn net.Conn) (int, error) {
	var pid uint32
	err := windows.GetNamedPipeClientProcessId(handleOf(conn), &pid)
	return int(pid), err
}

func handleOf(conn net.Conn) windows.Handle {
	if pipe, ok := conn.(interface{ Fd() uintptr }); ok {
		return windows.Handle(pipe.Fd())
	}
	return windows.InvalidHandle
}
