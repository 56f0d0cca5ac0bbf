package netguard

import (
	"net/netip"
	"slices"
)

// Zone is what kind of place an address is.
type Zone int

// The zones, from the least guarded.
const (
	Public Zone = iota
	// Private is this computer, or a network that it is on.
	Private
	// Forbidden is link-local, where clouds keep their credentials, or an address that names no single host.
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

// ZoneOf says which zone an address lies in.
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
