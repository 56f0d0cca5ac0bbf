package browser

import (
	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/sandbox"
)

// SandboxAt gives the sandbox that serves an origin now, or else the zero ID.
func (p *Pool) SandboxAt(origin netguard.Origin) (sandbox.ID, error) {
	if !origin.IsLoopback() {
		return sandbox.ID{}, nil
	}
	return p.options.Sandboxes.Serving(origin.Port)
}

// IsWalled reports whether such a session is for the pages of a sandbox.
func (k Kind) IsWalled() bool { return k.Sandbox != sandbox.ID{} }

// checkWalls holds every request of a sandbox's session to what that sandbox may reach, whichever page sent it.
func (s *Session) checkWalls(to netguard.Origin) (netguard.Reason, error) {
	if s.denies(to) {
		return netguard.Denied, nil
	}
	server, err := s.pool.SandboxAt(to)
	if err != nil || server == s.Sandbox {
		return "", err
	}
	reason := s.pool.options.Sandboxes.RefusalOfPage(s.Sandbox, to)
	if reason == netguard.BeyondWalls && s.crosses(to) {
		return "", nil
	}
	return reason, nil
}

// checkLoopback keeps a sandbox's pages out of any other session, where they could reach the internet.
func (s *Session) checkLoopback(to netguard.Origin) (netguard.Reason, error) {
	server, err := s.pool.options.Sandboxes.Serving(to.Port)
	if server != (sandbox.ID{}) && !s.crosses(to) {
		return netguard.IntoSandbox, nil
	}
	return "", err
}

// Cross lets the session reach an origin on the other side of a sandbox's walls.
func (s *Session) Cross(origin netguard.Origin) { s.update(func() { s.crossings[origin] = true }) }

func (s *Session) crosses(origin netguard.Origin) bool {
	return locked(s, func() bool { return s.crossings[origin] })
}
