package holder

import (
	"context"
	"net"
	"slices"

	"deskhand/server/internal/host/web/netguard"
)

// passOut joins a command's connection to its host, once that is allowed. Until then the connection waits.
func (h *holder) passOut(c *command, program net.Conn, to netguard.Origin) {
	defer program.Close()
	host := Host(to.Host, to.Port)
	relay := netguard.Relay{Proxies: c.Walls.Proxies, OwnPorts: c.Walls.OwnPorts}
	if reason := relay.Refuses(to, nil); reason != "" {
		h.note(c, "The sandbox refused the connection to %s: %s.", host, reason)
		return
	}
	if refusal := h.refusalOf(c, to); refusal != "" {
		h.note(c, "The sandbox refused the connection to %s: %s", host, refusal)
		return
	}
	near, far, err := relay.Connect(context.Background(), program, to)
	if err != nil {
		h.note(c, "The connection to %s was allowed, and failed: %v.", host, err)
		return
	}
	netguard.Splice(near, far)
}

func (h *holder) refusalOf(c *command, to netguard.Origin) string {
	host := Host(to.Host, to.Port)
	if slices.Contains(c.Walls.Hosts, host) {
		return ""
	}
	if p := h.currentPeer(); p != nil {
		h.setWaiting(c, host, +1)
		answer, answered := p.ask(Question{Ticket: c.Ticket, Command: c.Text, Host: to.Host, Port: to.Port})
		if answered && answer.Refusal == "" {
			h.remember(c, host)
		}
		h.setWaiting(c, host, -1)
		if answered {
			return answer.Refusal
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if slices.Contains(c.reached, host) {
		return ""
	}
	return "Deskhand was not running, so nobody could be asked. allow_hosts asks beforehand."
}

func (h *holder) remember(c *command, host string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Contains(c.reached, host) {
		c.reached = append(c.reached, host)
	}
}

func (h *holder) setWaiting(c *command, host string, change int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c.waiting[host] += change
	if c.waiting[host] <= 0 {
		delete(c.waiting, host)
	}
}
