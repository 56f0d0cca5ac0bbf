package helper

import (
	"cmp"

	"golang.org/x/sys/unix"
)

// offerPorts listens on the namespace's own loopback, and hands each listener to the starter.
func offerPorts(ports []uint16) error {
	if err := RaiseLoopback(); err != nil {
		return err
	}
	for _, port := range ports {
		if err := offerPort(port); err != nil {
			return err
		}
	}
	return nil
}

func offerPort(port uint16) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	bindErr := unix.Bind(socket, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(port)})
	if err := cmp.Or(bindErr, unix.Listen(socket, unix.SOMAXCONN)); err != nil {
		return err
	}
	return SendFiles(ownerFD, socket)
}

// RaiseLoopback brings up the loopback of the thread's network namespace.
func RaiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
