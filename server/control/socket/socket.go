// Package socket is the private channel to a running Deskhand: a Unix socket,
// or on Windows a named pipe, that belongs to a folder and to this user only.
package socket

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"syscall"

	"deskhand/server/control"
)

// Client returns a client of the Deskhand whose state is in home.
func Client(home string) *control.Client {
	return control.NewClient(func(ctx context.Context) (net.Conn, error) {
		conn, err := Dial(ctx, home)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
			return nil, control.ErrNotRunning
		}
		if err != nil {
			return nil, fmt.Errorf("cannot reach Deskhand: %w", err)
		}
		return conn, nil
	})
}

// shortName stands for a folder where its path would be too long.
func shortName(dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return hex.EncodeToString(sum[:12])
}
