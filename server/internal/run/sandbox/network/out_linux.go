package network

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/web/netguard"
)

// relayAddress is one that no program listens on or means, so that it hides no server.
var relayAddress = netip.MustParseAddrPort("127.0.53.1:1")

// Outlet takes over a connection that a program meant for a host outside.
type Outlet func(program net.Conn, to netguard.Origin)

type turned struct {
	to     netguard.Origin
	outlet Outlet
}

// Connect turns a program's socket to the relay, if its destination is outside. Otherwise
// isDone is false, and the program's own call is to go on. err is the call's result.
func (n *Network) Connect(socket int, to netip.AddrPort, outlet Outlet) (isDone bool, err error) {
	address := to.Addr().Unmap()
	host := n.names.hostAt(address)
	if !isTCP(socket) {
		return false, nil
	}
	if address.IsLoopback() || address.IsUnspecified() {
		if !n.isServiceOutside(netip.AddrPortFrom(address, to.Port())) {
			return false, nil
		}
		if address.IsUnspecified() || slices.Contains(loopbacks, address) {
			host = "localhost"
		}
	}
	relay := relayAddress.Addr()
	if boundTo(socket).Addr().Is6() {
		relay = netip.AddrFrom16(relay.As16())
		_ = unix.SetsockoptInt(socket, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0) // if it stays on, connecting fails
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	err = unix.Connect(socket, socketName(netip.AddrPortFrom(relay, relayAddress.Port())))
	if err == nil || errors.Is(err, unix.EINPROGRESS) {
		n.turned[int(boundTo(socket).Port())] = turned{netguard.Origin{Host: host, Port: to.Port()}, outlet}
	}
	return true, err
}

// isServiceOutside reports whether only the user's own loopback has a server at an address.
func (n *Network) isServiceOutside(address netip.AddrPort) bool {
	n.mu.Lock()
	forwarded := n.forwards[address.Port()]
	n.mu.Unlock()
	if forwarded != nil || !listensAt(address) {
		return false
	}
	return !n.listensInside(address) && !n.serves(address.Port())
}

func (n *Network) listensInside(address netip.AddrPort) (listens bool) {
	n.inside(func() { listens = listensAt(address) })
	return listens
}

// serves reports whether a program inside listens on a port, on either loopback.
func (n *Network) serves(port uint16) bool {
	return slices.ContainsFunc(loopbacks, func(address netip.Addr) bool {
		return n.listensInside(netip.AddrPortFrom(address, port))
	})
}

func (n *Network) relay(program net.Conn) {
	port := program.RemoteAddr().(*net.TCPAddr).Port
	n.mu.Lock()
	meant, found := n.turned[port]
	delete(n.turned, port)
	n.mu.Unlock()
	if !found {
		_ = program.Close()
		return
	}
	meant.outlet(program, meant.to)
}

// Accept serves a listener until it is closed.
func Accept(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // out of descriptors, for now
			time.Sleep(100 * time.Millisecond)
		default:
			go serve(conn)
		}
	}
}
