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

// Origin is a scheme, a host and a port.
type Origin struct {
	Secure bool
	Host   string
	Port   uint16
}

var defaultPorts = map[string]string{"http": "80", "ws": "80", "https": "443", "wss": "443"}

// OriginOf reads the origin of an http, https, ws or wss URL.
func OriginOf(text string) (Origin, bool) {
	parsed, err := url.Parse(text)
	if err != nil {
		return Origin{}, false
	}
	defaultPort, known := defaultPorts[parsed.Scheme]
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), defaultPort), 10, 16)
	host := canonicalHost(parsed.Hostname())
	origin := Origin{Secure: defaultPort == "443", Host: host, Port: uint16(port)}
	return origin, known && err == nil && host != ""
}

func canonicalHost(host string) string {
	host = strings.ToLower(host)
	if address, err := netip.ParseAddr(host); err == nil {
		return address.String()
	}
	if ascii, err := idna.Punycode.ToASCII(host); err == nil {
		return ascii // so that a pop-up cannot show one site's name for another's
	}
	return host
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

// IsLoopback reports whether its spelling alone leads to 127.0.0.1 or ::1, where a sandbox's ports are.
func (o Origin) IsLoopback() bool { return slices.ContainsFunc(literalAddresses(o), isUsualLoopback) }

func isUsualLoopback(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return address.IsUnspecified() || address == netip.AddrFrom4([4]byte{127, 0, 0, 1}) || address == netip.IPv6Loopback()
}

var localSuffixes = []string{".localhost", ".local", ".test", ".internal", ".lan", ".home.arpa"}

// looksLocal reports whether a person who allowed this origin knew that it is not on the internet.
func (o Origin) looksLocal(zoneOf func(netip.Addr) Zone) bool {
	if address, err := netip.ParseAddr(o.Host); err == nil {
		return zoneOf(address) == Private
	}
	name := strings.TrimSuffix(o.Host, ".")
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	return !strings.Contains(name, ".") || slices.ContainsFunc(localSuffixes, hasSuffix)
}
