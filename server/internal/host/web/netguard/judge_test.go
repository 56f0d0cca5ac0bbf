package netguard

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
)

func origin(text string) Origin {
	o, _ := OriginOf(text)
	return o
}

// Nothing here connects: the addresses go only to the function that decides.
func TestDecide(t *testing.T) {
	const app, api, evil = "http://localhost:3000", "http://127.0.0.1:8000", "https://evil.example"
	from := func(name, value string) Sender { return senderOf(http.Header{name: {value}}) }
	for _, c := range []struct {
		to, addresses string
		from          Sender
		exposed       bool
		want          Reason
	}{
		{evil, "203.0.113.5", Sender{}, false, ""},
		{app, "127.0.0.1 ::1", Sender{}, false, ""},
		{"http://localhost:5432", "127.0.0.1", Sender{Inside: true}, false, NotAllowed},
		{"http://192.168.1.1", "192.168.1.1", Sender{}, false, NotAllowed},

		{"http://localhost:8766", "127.0.0.1", Sender{Inside: true}, false, OwnPort},
		{"http://nice.example:8766", "::ffff:127.0.0.2", Sender{}, false, OwnPort},
		{"http://0.0.0.0:8766", "0.0.0.0", Sender{}, false, OwnPort},
		{"http://nice.example", "203.0.113.5 169.254.169.254", Sender{}, false, NeverDialed},
		{"http://nice.example", "64:ff9b::a9fe:a9fe", Sender{}, false, NeverDialed},
		{"http://nice.example", "fe80::1%eth0", Sender{}, false, NeverDialed},

		// A name that the user took for a site on the internet.
		{evil, "10.0.0.1", Sender{Inside: true}, true, Disguised},
		{evil, "203.0.113.5 fd12::1", Sender{}, false, Disguised},
		{"https://wiki.example", "100.64.0.9", Sender{Hidden: true}, true, ""},

		{api, "127.0.0.1", from("Origin", app), true, ""},
		{api, "127.0.0.1", from("Referer", app+"/page?x"), true, ""},
		{api, "127.0.0.1", from("Sec-Fetch-Site", "same-origin"), true, ""},
		{
			api, "127.0.0.1", senderOf(http.Header{"Referer": {api}, "Sec-Fetch-Site": {"cross-site"}}), true,
			FromOutside,
		},
		{api, "127.0.0.1", from("Origin", evil), true, FromOutside},
		{api, "127.0.0.1", from("Origin", "null"), true, FromOutside},
		{api, "127.0.0.1", from("Sec-Fetch-Site", "cross-site"), true, FromOutside},
		{api, "127.0.0.1", from("Sec-Fetch-Site", "none"), true, FromOutside},
		{"https://localhost:8443", "127.0.0.1", Sender{Hidden: true}, true, FromOutside},
		{"https://localhost:3443", "127.0.0.1", Sender{Hidden: true}, true, ""},
	} {
		j := judge{
			exposed:  c.exposed,
			admitted: map[Origin]bool{origin("https://wiki.example"): true, origin("http://localhost:8766"): true},
			Rules: Rules{
				ZoneOf: ZoneOf, IsOwnPort: func(port uint16) bool { return port == 8766 },
				Allowed: func(o Origin) bool { return o.Port != 5432 && o.Host != "192.168.1.1" },
				IsOpen:  func(o Origin, loading bool) bool { return !loading && o.Port == 3443 },
			},
		}
		var addresses []netip.Addr
		for text := range strings.FieldsSeq(c.addresses) {
			addresses = append(addresses, netip.MustParseAddr(text))
		}
		if got := j.decide(origin(c.to), addresses, c.from); got != c.want {
			t.Errorf("%s at %s from %+v: %q, want %q", c.to, c.addresses, c.from, got, c.want)
		}
	}
}

func FuzzOriginIsSpelledOneWay(f *testing.F) {
	for _, seed := range []string{"HTTPS://Bücher.example:443/x", "http://[0:0::1]:80", "ws://a@b:1#c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if first, ok := OriginOf(text); ok {
			if again, ok := OriginOf(first.String()); ok && again != first {
				t.Fatalf("%q is %v, which reads as %v", text, first, again)
			}
		}
	})
}

// Nothing here connects either. The walls allow every host, as a grant would.
func TestNoGrantTakesASandboxsPageEverywhere(t *testing.T) {
	for _, c := range []struct {
		to, address string
		want        Reason
	}{
		{"https://api.example", "203.0.113.5", ""},
		{"https://mirror.example", "10.0.0.1", ""},
		{"http://localhost:5432", "127.0.0.1", ""},
		{"https://api.example", "127.0.0.1", ToThisComputer},
		{"https://api.example", "169.254.169.254", NeverDialed},
		{"http://localhost:8766", "127.0.0.1", OwnPort},
		{"https://denied.example", "203.0.113.5", Denied},
	} {
		j := judge{Rules: Rules{
			ZoneOf: ZoneOf, IsOwnPort: func(port uint16) bool { return port == 8766 },
			Denies: func(o Origin) bool { return o.Host == "denied.example" },
			Walls:  func(Origin) (Reason, error) { return "", nil },
		}}
		if got := j.decide(origin(c.to), []netip.Addr{netip.MustParseAddr(c.address)}, Sender{}); got != c.want {
			t.Errorf("%s at %s: %q, want %q", c.to, c.address, got, c.want)
		}
	}
}

func TestOnlyTheUsualLoopbackCanBeASandboxs(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost": true, "app.localhost.": true, "127.0.0.1": true, "[::1]": true, "[::ffff:7f00:1]": true,
		"0.0.0.0": true, "127.0.0.2": false, "localhost.example": false, "192.168.1.1": false,
	} {
		if origin("http://"+host+":3000").IsLoopback() != want {
			t.Errorf("%s: want %v", host, want)
		}
	}
}
