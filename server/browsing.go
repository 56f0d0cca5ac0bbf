package server

import (
	"net/netip"
	"path/filepath"

	"deskhand/server/internal/run/browser"
	web "deskhand/server/internal/tools/browser"
)

// openBrowsing adds the browser domain.
func (s *Server) openBrowsing() {
	pool := browser.NewPool(browser.Options{
		Dir: filepath.Join(s.home, "browser"), Program: func() string { return s.config.Current().Browser }, IsOwnPort: s.isOwnPort,
	})
	pool.Sweep()
	s.onClose(pool.Close)
	s.commands.otherOwners = append(s.commands.otherOwners, pool.Owns)
	s.catalog.Add(web.Tools(pool)...)
}

func (s *Server) isOwnPort(port uint16) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, address := range []string{s.ports.mcp.actual, s.ports.panel.actual} {
		if own, err := netip.ParseAddrPort(address); err == nil && own.Port() == port {
			return true
		}
	}
	return false
}
