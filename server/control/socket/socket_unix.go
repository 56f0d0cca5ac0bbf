//go:build unix

package socket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// maxPath is what sockaddr_un holds on macOS, where it is shortest.
const maxPath = 103

// Listen opens the socket of a private folder, in place of one left behind.
// The caller must be the folder's only user.
func Listen(dir string) (net.Listener, error) {
	path, err := address(dir)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Dial connects to the socket of a folder.
func Dial(ctx context.Context, dir string) (net.Conn, error) {
	path, err := address(dir)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "unix", path)
}

func address(dir string) (string, error) {
	if path := filepath.Join(dir, "control.sock"); len(path) <= maxPath {
		return path, nil
	}
	// Not os.TempDir: both ends must agree whatever their environment.
	shared := "/tmp/deskhand-" + strconv.Itoa(os.Getuid())
	if err := os.Mkdir(shared, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(shared)
	if err != nil {
		return "", err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || int(stat.Uid) != os.Getuid() || info.Mode() != fs.ModeDir|0o700 {
		return "", fmt.Errorf("%s is not a private folder of this user", shared)
	}
	return filepath.Join(shared, shortName(dir)), nil
}

// PeerPID names the process at the other end of an accepted connection.
func PeerPID(conn net.Conn) (pid int, err error) {
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	raw, err := unixConn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(fd uintptr) { pid, err = peerPID(int(fd)) })
	return pid, errors.Join(err, controlErr)
}
