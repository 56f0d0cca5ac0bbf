package network

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/process/confine/helper"
)

// Network is safe for concurrent use.
type Network struct {
	// Namespace is the file by which a process joins it.
	Namespace *os.File
	// tasks run on the one thread that is inside. A socket belongs to the namespace that it was made in.
	tasks chan func()
	names *names

	mu sync.Mutex
	// turned holds the connections on their way to the relay, by their own port.
	turned   map[int]turned
	forwards map[uint16]*forward
}

// Open makes a namespace that lasts as long as the process.
func Open() (*Network, error) {
	n := &Network{
		tasks: make(chan func()), names: newNames(),
		turned: map[int]turned{}, forwards: map[uint16]*forward{},
	}
	go func() {
		runtime.LockOSThread()
		for task := range n.tasks {
			task()
		}
	}()
	var err error
	n.inside(func() { err = n.setUp() })
	if err != nil {
		return nil, fmt.Errorf("make a network: %w", err)
	}
	return n, nil
}

func (n *Network) inside(task func()) {
	done := make(chan struct{})
	n.tasks <- func() {
		defer close(done)
		task()
	}
	<-done
}

func (n *Network) setUp() (err error) {
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		return err
	}
	if err := helper.RaiseLoopback(); err != nil {
		return err
	}
	if n.Namespace, err = os.Open("/proc/thread-self/ns/net"); err != nil {
		return err
	}
	queries, namesErr := net.ListenUDP("udp4", &net.UDPAddr{IP: net.ParseIP(NameServer), Port: 53})
	relay, relayErr := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(relayAddress))
	if err := cmp.Or(namesErr, relayErr); err != nil {
		return err
	}
	go n.serveNames(queries)
	go Accept(relay, n.relay)
	return nil
}

func (n *Network) serveNames(queries *net.UDPConn) {
	query := make([]byte, 1500)
	for {
		size, asker, err := queries.ReadFromUDPAddrPort(query)
		if reply := n.names.answer(query[:size]); err == nil && reply != nil {
			_, _ = queries.WriteToUDPAddrPort(reply, asker) // it will ask again
		}
	}
}

// HasSocket reports whether a process inside has bound a Unix socket with the name that a path ends in.
func (n *Network) HasSocket(path string) bool {
	var table []byte
	n.inside(func() { table, _ = os.ReadFile("/proc/thread-self/net/unix") })
	name := filepath.Base(path)
	return strings.Contains(string(table), "/"+name+"\n") || strings.Contains(string(table), " "+name+"\n")
}

var loopbacks = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}

// listensAt reports whether something in this thread's namespace listens at an address. It does not connect to it.
func listensAt(address netip.AddrPort) bool {
	socket, err := newSocket(address.Addr())
	if err != nil {
		return false
	}
	defer unix.Close(socket)
	_ = unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1) // so that only a listener is in the way
	err = unix.Bind(socket, socketName(address))
	return errors.Is(err, unix.EADDRINUSE) || errors.Is(err, unix.EACCES) && isListed(address.Port())
}

// isListed is the slower way, for the low ports that a user may not bind.
func isListed(port uint16) bool {
	const listening = "0A"
	for _, name := range []string{"tcp", "tcp6"} {
		table, _ := os.ReadFile("/proc/thread-self/net/" + name) // there may be no IPv6
		for line := range strings.Lines(string(table)) {
			row := strings.Fields(line)
			if len(row) > 3 && row[3] == listening && strings.HasSuffix(row[1], fmt.Sprintf(":%04X", port)) {
				return true
			}
		}
	}
	return false
}

func newSocket(to netip.Addr) (int, error) {
	family := unix.AF_INET6
	if to.Is4() {
		family = unix.AF_INET
	}
	return unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
}

func socketName(address netip.AddrPort) unix.Sockaddr {
	if address.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	return &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}

// boundTo gives a socket's own address.
func boundTo(socket int) netip.AddrPort {
	name, _ := unix.Getsockname(socket) // it is nil after an error
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(name.Addr), uint16(name.Port))
	}
	return netip.AddrPort{}
}

func isTCP(socket int) bool {
	protocol, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_PROTOCOL)
	return err == nil && (protocol == unix.IPPROTO_TCP || protocol == unix.IPPROTO_MPTCP)
}
