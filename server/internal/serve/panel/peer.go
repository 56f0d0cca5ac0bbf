package panel

import (
	"errors"
	"net"
	"net/http"
	"net/netip"

	sockets "github.com/shirou/gopsutil/v4/net"

	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
)

// errGone refuses a sender that has hung up, since its process can no longer be told.
var errGone = errors.New("the process that sent the request cannot be found")

// isFromUser refuses a process that Deskhand started, and writes the refusal. So an
// agent that has got hold of a key still cannot answer for the user.
func (s Services) isFromUser(w http.ResponseWriter, r *http.Request) bool {
	err := s.checkPeer(r)
	if errors.Is(err, errGone) {
		err = s.checkPeer(r) // a list read while sockets come and go can skip one
	}
	if err != nil {
		s.Log.Warn("the panel port refused a process", "request", api.RequestID(r), "why", err)
		api.WriteError(w, fault.Errorf(fault.Denied, "%v", err).
			WithHint("The user can do this from a terminal or a browser of their own."))
	}
	return err == nil
}

func (s Services) checkPeer(r *http.Request) error {
	remote, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil {
		return err
	}
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	connections, err := sockets.ConnectionsWithContext(r.Context(), "tcp")
	if err != nil {
		return err
	}
	verdict := errGone
	for _, c := range connections {
		if int(c.Laddr.Port) != int(remote.Port()) || int(c.Raddr.Port) != local.Port || c.Status != "ESTABLISHED" {
			continue
		}
		// The pid is 0 where the system hides it, as for an SSH tunnel.
		if c.Pid != 0 && s.Owns(int(c.Pid)) {
			return errors.New("a process that Deskhand started may not control it")
		}
		verdict = nil
	}
	return verdict
}
