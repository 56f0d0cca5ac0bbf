package netguard

import (
	"io"
	"net"
	"sync"
)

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
