package confine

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

func socketPair() (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "ports"), os.NewFile(uintptr(pair[1]), "ports"), nil
}

func loopback(port uint16) *net.TCPAddr {
	return net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port))
}

// offerPorts listens on the namespace's own loopback, and hands each listener to the helper outside.
func offerPorts(outside *os.File, ports []uint16) error {
	if err := raiseLoopback(); err != nil {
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
		sendErr := unix.Sendmsg(int(outside.Fd()), []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0)
		if err := errors.Join(sendErr, file.Close(), listener.Close()); err != nil {
			return err
		}
	}
	return nil
}

func raiseLoopback() error {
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
func forwardPorts(inside *os.File, ports []uint16) {
	defer inside.Close()
	for _, port := range ports {
		listener, err := receiveListener(inside)
		if err != nil {
			return // the helper inside has failed and said why, or shares the network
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

func receiveListener(inside *os.File) (net.Listener, error) {
	rights := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(int(inside.Fd()), make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	if err != nil || size == 0 {
		return nil, errors.Join(io.EOF, err)
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(rights[:size])
	if err != nil {
		return nil, err
	}
	descriptors, err := unix.ParseUnixRights(&unix.SocketControlMessage{Header: header, Data: data})
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

func forward(inside net.Conn, port uint16) {
	defer inside.Close()
	outside, err := net.DialTCP("tcp4", nil, loopback(port))
	if err != nil {
		return
	}
	defer outside.Close()
	var sending sync.WaitGroup
	sending.Go(func() {
		_, _ = io.Copy(outside, inside) // either end's failure shows as the end of the stream
		_ = outside.CloseWrite()
	})
	_, _ = io.Copy(inside, outside)
	_ = inside.Close()
	sending.Wait()
}
