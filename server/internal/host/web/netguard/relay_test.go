package netguard

import (
	"net/netip"
	"testing"
)

func TestRelayRefusesWhatNoGrantCouldOpen(t *testing.T) {
	relay := Relay{OwnPorts: []uint16{8765}}
	for _, c := range []struct {
		host    string
		port    uint16
		leadsTo string
		want    Reason
	}{
		{host: "localhost", port: 5432},
		{host: "example.com", port: 8765, leadsTo: "203.0.113.7"},
		{host: "mirror.example.com", port: 443, leadsTo: "10.0.0.7"},
		{host: "db.test", port: 5432, leadsTo: "127.0.0.1"},
		{host: "localhost", port: 8765, want: OwnPort},
		{host: "::ffff:127.0.0.2", port: 8765, want: OwnPort},
		{host: "db.test", port: 8765, leadsTo: "127.0.0.1", want: OwnPort},
		{host: "169.254.169.254", port: 80, want: NeverDialed},
		{host: "example.com", port: 80, leadsTo: "169.254.169.254", want: NeverDialed},
		{host: "example.com", port: 80, leadsTo: "127.0.0.1", want: ToThisComputer},
	} {
		var addresses []netip.Addr
		if c.leadsTo != "" {
			addresses = append(addresses, netip.MustParseAddr(c.leadsTo))
		}
		if got := relay.Refuses(Origin{Host: c.host, Port: c.port}, addresses); got != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
}
