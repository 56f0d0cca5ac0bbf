package network

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"deskhand/server/internal/host/web/netguard"
)

const maxForwards = 256

// forward is a port of the user's loopback that leads to the same one inside.
type forward struct{ listeners []net.Listener }

// Listen makes a program's socket listen, and forwards its port unless that is one of ownPorts. If
// isDone is false, the program's own call is to go on. clash says why the user cannot reach the port.
func (n *Network) Listen(socket, backlog int, ownPorts []uint16) (isDone bool, clash error) {
	if !isTCP(socket) || unix.Listen(socket, backlog) != nil {
		return false, nil
	}
	port := boundTo(socket).Port()
	if !n.serves(port) { // it is on another address of the loopback
		return true, nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.forwards[port] != nil || len(n.forwards) >= maxForwards {
		return true, nil
	}
	if slices.Contains(ownPorts, port) {
		return true, fmt.Errorf("the port %d is Deskhand's own", port)
	}
	f, clash := n.openForward(port)
	if clash == nil {
		n.forwards[port] = f
	}
	return true, clash
}

func (n *Network) openForward(port uint16) (*forward, error) {
	f := new(forward)
	for _, address := range loopbacks {
		listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(address, port)))
		if err == nil {
			f.listeners = append(f.listeners, listener)
		} else if address.Is4() || errors.Is(err, unix.EADDRINUSE) { // a computer may lack IPv6
			f.close()
			return nil, fmt.Errorf("the port %d is taken on the user's computer", port)
		}
	}
	for _, listener := range f.listeners {
		go Accept(listener, func(visitor net.Conn) { n.passIn(visitor, port) })
	}
	return f, nil
}

func (f *forward) close() {
	for _, listener := range f.listeners {
		_ = listener.Close()
	}
}

func (n *Network) passIn(visitor net.Conn, port uint16) {
	for _, address := range loopbacks {
		if server, err := n.dialInside(netip.AddrPortFrom(address, port)); err == nil {
			netguard.Splice(visitor, server)
			return
		}
	}
	_ = visitor.Close()
}

func (n *Network) dialInside(address netip.AddrPort) (net.Conn, error) {
	var socket int
	var err error
	n.inside(func() { socket, err = newSocket(address.Addr()) })
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(socket), "socket")
	defer file.Close()
	if err := unix.Connect(socket, socketName(address)); err != nil {
		return nil, err
	}
	return net.FileConn(file)
}

// Tidy gives back the ports on which nothing listens any more.
func (n *Network) Tidy() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for port, f := range n.forwards {
		if !n.serves(port) {
			f.close()
			delete(n.forwards, port)
		}
	}
}

// Ports lists those that are forwarded.
func (n *Network) Ports() []uint16 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Keys(n.forwards))
}
