package confine

import (
	"net"
	"os"

	"golang.org/x/net/netutil"

	"deskhand/server/internal/host/process/confine/helper"
	"deskhand/server/internal/host/web/netguard"
)

const maxConnections = 128

// A starter that makes its own namespaces forwards their ports, and so has had to wait for the package net.
func init() { helper.Enter(forwardPorts) }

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
	descriptors, err := helper.ReceiveFiles(warden, 1)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

func forward(inside net.Conn, port uint16) {
	defer inside.Close()
	if outside, err := net.DialTCP("tcp4", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(port)}); err == nil {
		netguard.Splice(inside, outside)
	}
}
