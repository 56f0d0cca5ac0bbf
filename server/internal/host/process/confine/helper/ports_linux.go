package helper

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"

	"golang.org/x/net/netutil"
	"golang.org/x/sys/unix"
)

const maxConnections = 128

func loopback(port uint16) *net.TCPAddr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port))
}

// offerPorts listens on the namespace's own loopback, and hands each listener to the starter.
func offerPorts(ports []uint16) error {
	if err := RaiseLoopback(); err != nil {
		return err
	}
	for _, port := range ports {
		listener, err := net.ListenTCP("tcp4", loopback(port))
		if err != nil {
			return err
		}
		file, err := listener.File()
		if err != nil {
			return err
		}
		sendErr := SendFiles(ownerFD, int(file.Fd()))
		if err := errors.Join(sendErr, file.Close(), listener.Close()); err != nil {
			return err
		}
	}
	return nil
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

// forwardPorts joins each connection that is made inside to the same port outside.
func forwardPorts(warden int, ports []uint16) {
	for _, port := range ports {
		listener, err := receiveListener(warden)
		if err != nil {
			return // the warden has failed, and has said why
		}
		go func() {
			limited := netutil.LimitListener(listener, maxConnections)
			for {
				conn, err := limited.Accept()
				if err != nil {
					return
				}
				go forward(conn, port)
			}
		}()
	}
}

func receiveListener(warden int) (net.Listener, error) {
	descriptors, err := ReceiveFiles(warden, 1)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

func forward(inside net.Conn, port uint16) {
	defer inside.Close()
	if outside, err := net.DialTCP("tcp4", nil, loopback(port)); err == nil {
		Splice(inside, outside)
	}
}

// Splice copies between two connections until both have ended, and closes them.
func Splice(a, b net.Conn) {
	pass := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
			_ = half.CloseWrite()
			return
		}
		_ = to.Close()
	}
	var sending sync.WaitGroup
	sending.Go(func() { pass(b, a) })
	pass(a, b)
	sending.Wait()
	_ = a.Close()
	_ = b.Close()
}
