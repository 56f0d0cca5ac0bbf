package ports

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"syscall"

	"deskhand/server/fault"
)

// Address is where a port was told to listen, and where it does. They differ
// if the port was left for the system to pick.
type Address struct{ Configured, Actual string }

func (a Address) url(path string) string {
	if a.Actual == "" {
		return ""
	}
	return "http://" + a.Actual + path
}

// Try says why a port that was last at an address could not be opened now.
// flag is the one that sets it, for the hint.
func Try(ctx context.Context, last Address, address, flag string) error {
	listener, err := listen(ctx, &last, address, flag)
	if err == nil {
		_ = listener.Close() // it was only a trial
	}
	return err
}

// listen prefers the port that the system picked last time, and notes the one that it gets.
func listen(ctx context.Context, last *Address, address, flag string) (net.Listener, error) {
	var config net.ListenConfig
	if last.Configured == address && last.Actual != address {
		if listener, err := config.Listen(ctx, "tcp", last.Actual); err == nil {
			return listener, nil
		}
	}
	listener, err := config.Listen(ctx, "tcp", address)
	const (
		windowsAccessDenied = syscall.Errno(10013) // also a port that Hyper-V has reserved
		windowsAddressInUse = syscall.Errno(10048)
	)
	switch {
	case err == nil:
		*last = Address{Configured: address, Actual: listener.Addr().String()}
		return listener, nil
	case errors.Is(err, syscall.EADDRINUSE), errors.Is(err, windowsAddressInUse), errors.Is(err, windowsAccessDenied):
		return nil, fault.Errorf(fault.PortInUse, "the port %s is already in use", address).
			WithHint(
				"Close the program that holds it and press Start, or choose another port with %s or in config.json.",
				flag)
	case errors.Is(err, fs.ErrPermission):
		return nil, fault.Errorf(fault.Denied, "this user may not listen on %s", address).
			WithHint("Choose a port above 1023 with %s.", flag)
	}
	return nil, fault.Errorf(fault.Unavailable, "cannot listen on %s: %v", address, err)
}
