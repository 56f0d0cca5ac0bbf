// Package netguard is the way out for a browser's traffic and a sandbox's. It
// judges each request by the address that it resolves to, and dials that one.
package netguard

import "net/netip"

// Sender is what a request shows of who made it.
type Sender struct {
	// Page is the origin in its Origin or Referer header, which no page can forge.
	Page Origin
	// Inside says that the browser marks the request as same-origin. Its mark for an
	// address that the user typed proves nothing, since that mark survives a redirect.
	Inside bool
	// CrossSite says that it comes from another site, or has been redirected through one.
	CrossSite bool
	// Hidden says that it is encrypted, and so shows nothing.
	Hidden bool
}

// Reason says why a request is refused.
type Reason string

// The reasons. Liftable says which the user can lift.
const (
	OwnPort     Reason = "it is Deskhand's own"
	NeverDialed Reason = "link-local and metadata addresses are always refused"
	Denied      Reason = "a deny rule of the user's names it"
	NotAllowed  Reason = "it is a private address that the user has not allowed"
	Disguised   Reason = "its name leads to a private address"
	FromOutside Reason = "a page on the internet may have sent it to a private address"
	BeyondWalls Reason = "a sandbox's pages reach only the hosts that its commands may"
	IntoSandbox Reason = "a sandbox serves it, and such pages open only in a session of their own"
)

// Liftable reports whether the user can allow such a request.
func (r Reason) Liftable() bool {
	return r != OwnPort && r != NeverDialed && r != Denied && r != ToThisComputer
}

// Rules say what one session may reach. Only a Barrier may block.
type Rules struct {
	// IsOwnPort finds Deskhand's ports.
	IsOwnPort func(port uint16) bool
	// Allowed reports whether the client may visit an origin.
	Allowed func(Origin) bool
	// Denies, if set, reports whether no request at all may go to an origin.
	Denies func(Origin) bool
	// IsOpen reports whether a tab shows an origin, or is being sent to it by the client.
	IsOpen func(origin Origin, loading bool) bool
	// ZoneOf is the package's function of that name if nil.
	ZoneOf func(netip.Addr) Zone

	// Walls, if set, say what the pages of a sandbox may reach. They take the place of Allowed and IsOpen.
	Walls Barrier
	// Loopback, if set, is asked about each request that goes to 127.0.0.1 or ::1.
	Loopback Barrier
}

// Barrier gives "" for a request that may go. Its answer can change at any time, and it may block.
type Barrier func(Origin) (Reason, error)

// judge holds what a session has done so far.
type judge struct {
	Rules
	// exposed says that the session has loaded something from the internet, which may still run.
	exposed bool
	// admitted may be reached by any page.
	admitted map[Origin]bool
}

// checkAddresses gives the most guarded zone of the addresses, and the refusals that the user cannot lift.
func (j *judge) checkAddresses(to Origin, addresses []netip.Addr) (zone Zone, _ Reason) {
	for _, address := range addresses {
		zone = max(zone, j.ZoneOf(address))
		if isThisComputer(address) && j.IsOwnPort(to.Port) {
			return zone, OwnPort
		}
	}
	if zone == Forbidden {
		return zone, NeverDialed
	}
	return zone, ""
}

// decide gives "" for a request that may go.
func (j *judge) decide(to Origin, addresses []netip.Addr, from Sender) Reason {
	zone, refusal := j.checkAddresses(to, addresses)
	switch {
	case refusal != "":
		return refusal
	case j.Denies != nil && j.Denies(to):
		return Denied
	case j.Walls != nil:
		return Relay{}.Refuses(to, addresses)
	case zone == Public:
		j.exposed = true
		return ""
	case j.admitted[to]:
		return ""
	case !to.looksLocal(j.ZoneOf):
		return Disguised
	case !j.Allowed(to):
		return NotAllowed
	}
	// A redirect keeps the Referer of the page that began it.
	bounced := from.CrossSite && from.Page.Host == to.Host && from.Page.Secure == to.Secure
	fromPrivatePage := from.Page.Host != "" && !bounced &&
		(j.admitted[from.Page] || from.Page.looksLocal(j.ZoneOf) && j.Allowed(from.Page))
	entered := from == Sender{} && j.IsOpen(to, true)
	if !j.exposed || from.Inside || fromPrivatePage || entered {
		return ""
	}
	// An encrypted request does not show its sender, so it passes only if a tab shows its origin.
	if !from.Hidden || !j.IsOpen(to, false) {
		return FromOutside
	}
	return ""
}
