//go:build !linux

package holder

import (
	"context"
	"errors"
	"net"
)

// Main is a holder's main function, which only Linux starts.
func Main() int { return 1 }

// Start needs Linux.
func Start(context.Context, Folder) (net.Conn, error) { return nil, errors.ErrUnsupported }
