// Package netguard is the proxy that a browser's traffic goes through. It
// judges each request by the address that it resolves to, and dials that one.
package netguard

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Zone is what kind of place an address is.
type Zone int

// The zones, from the least guarded.
const (
	Public Zone = iota
	// Private is this computer, or a network that it is on.
	Private
	// Forbidden is link-local, where clouds keep their credentials, or no one host.
	Forbidden
)

func prefixes(all ...string) (parsed []netip.Prefix) {
	for _, text := range all {
		parsed = append(parsed, netip.MustParsePrefix(text))
	}
	return parsed
}

var (
	// These are clouds' metadata services outside the link-local range, and broadcast.
	forbidden = prefixes("100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::/32", "255.255.255.255/32")
	private   = prefixes("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "fec0::/10", "::/96",
		"64:ff9b:1::/48")
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

// ZoneOf sorts an address.
func ZoneOf(address netip.Addr) Zone {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	holds := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	switch {
	case !address.IsValid(), address.IsLinkLocalUnicast(), address.IsMulticast(), slices.ContainsFunc(forbidden, holds):
		return Forbidden
	case address.IsLoopback(), address.IsPrivate(), slices.ContainsFunc(private, holds):
		return Private
	}
	return Public
}

// Origin is a scheme, a host and a port.
type Origin struct {
	Secure bool
	Host   string
	Port   uint16
}

// OriginOf reads that of an http, https, ws or wss URL.
func OriginOf(text string) (Origin, bool) {
	parsed, err := url.Parse(text)
	if err != nil {
		return Origin{}, false
	}
	usual, known := map[string]string{"http": "80", "ws": "80", "https": "443", "wss": "443"}[parsed.Scheme]
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), usual), 10, 16)
	host := strings.ToLower(parsed.Hostname())
	if address, notAddress := netip.ParseAddr(host); notAddress == nil {
		host = address.String()
	} else if ascii, invalid := idna.Punycode.ToASCII(host); invalid == nil {
		host = ascii // so that a pop-up cannot show one site's name for another's
	}
	return Origin{Secure: usual == "443", Host: host, Port: uint16(port)}, known && err == nil && host != ""
}

func (o Origin) String() string {
	scheme, usual := "http://", ":80"
	if o.Secure {
		scheme, usual = "https://", ":443"
	}
	return scheme + strings.TrimSuffix(net.JoinHostPort(o.Host, strconv.Itoa(int(o.Port))), usual)
}

func (o Origin) isLocalhost() bool {
	return strings.HasSuffix("."+strings.TrimSuffix(o.Host, "."), ".localhost")
}

// looksLocal reports whether a person who allowed this origin knew that it is not on the internet.
func (o Origin) looksLocal(zoneOf func(netip.Addr) Zone) bool {
	if address, err := netip.ParseAddr(o.Host); err == nil {
		return zoneOf(address) == Private
	}
	name := strings.TrimSuffix(o.Host, ".")
	return !strings.Contains(name, ".") ||
		slices.ContainsFunc([]string{
			".localhost", ".local", ".test", ".internal", ".lan", ".home.arpa",
		}, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// Sender is what a request shows of who made it.
type Sender struct {
	// Page is the origin in its Origin or Referer header, which no page can forge.
	Page Origin
	// Inside says that the browser vouches that it is of the same origin. Its word
	// that an address was entered is no proof, since that outlasts a redirect.
	Inside bool
	// CrossSite says that it comes from another site, or has been redirected through one.
	CrossSite bool
	// Hidden says that it is encrypted, and so shows nothing.
	Hidden bool
}

// Reason says why a request is refused.
type Reason string

// The reasons. The last three can be lifted by Admit.
const (
	OwnPort     Reason = "it is Deskhand's own"
	NeverDialed Reason = "link-local and metadata addresses are always refused"
	NotAllowed  Reason = "it is a private address that the user has not allowed"
	Disguised   Reason = "its name leads to a private address"
	FromOutside Reason = "a page on the internet may have sent it to a private address"
)

// Liftable reports whether the user can allow such a request.
func (r Reason) Liftable() bool { return r != OwnPort && r != NeverDialed }

// Rules say what one session may reach. The functions must not block.
type Rules struct {
	// IsOwnPort finds Deskhand's ports.
	IsOwnPort func(port uint16) bool
	// Allowed reports whether the client may visit an origin.
	Allowed func(Origin) bool
	// IsOpen reports whether a tab shows an origin, or is being sent to it by the client.
	IsOpen func(origin Origin, loading bool) bool
	// ZoneOf is the package's if nil.
	ZoneOf func(netip.Addr) Zone
}

// judge holds what a session has done so far.
type judge struct {
	Rules
	// exposed says that the session has loaded something from the internet, which may still run.
	exposed bool
	// admitted may be reached by any page.
	admitted map[Origin]bool
}

// always gives the refusals that nothing lifts, and the most guarded zone.
func (j *judge) always(to Origin, addresses []netip.Addr) (zone Zone, _ Reason) {
	for _, address := range addresses {
		zone = max(zone, j.ZoneOf(address))
		if plain := address.Unmap(); (plain.IsLoopback() || plain.IsUnspecified()) && j.IsOwnPort(to.Port) {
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
	zone, refusal := j.always(to, addresses)
	switch {
	case refusal != "":
		return refusal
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
	if j.exposed && !from.Inside && !fromPrivatePage && !entered && (!from.Hidden || !j.IsOpen(to, false)) {
		return FromOutside
	}
	return ""
}
