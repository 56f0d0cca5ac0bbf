package network

import (
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func queryFor(name string, kind dnsmessage.Type) []byte {
	question := dnsmessage.Question{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}
	packed, _ := (&dnsmessage.Message{Questions: []dnsmessage.Question{question}}).Pack()
	return packed
}

// addressIn is not valid if a reply has none.
func addressIn(t *testing.T, packed []byte) netip.Addr {
	var reply dnsmessage.Message
	if err := reply.Unpack(packed); err != nil {
		t.Fatal(err)
	}
	if len(reply.Answers) == 0 {
		return netip.Addr{}
	}
	return netip.AddrFrom4(reply.Answers[0].Body.(*dnsmessage.AResource).A)
}

func TestEachNameGetsAnAddressThatLeadsBackToIt(t *testing.T) {
	n := newNames()
	for name, want := range map[string]string{
		"Example.COM.": "example.com", "other.example.": "other.example", "app.localhost.": "127.0.0.1",
		"two words.example.": "invalid IP",
	} {
		if got := n.hostAt(addressIn(t, n.answer(queryFor(name, dnsmessage.TypeA)))); got != want {
			t.Errorf("%s leads to %s", name, got)
		}
	}
	if addressIn(t, n.answer(queryFor("example.com.", dnsmessage.TypeAAAA))).IsValid() {
		t.Error("a name has an IPv6 address")
	}
}

func FuzzNoQueryGivesARealAddressOrAnOddName(f *testing.F) {
	f.Add(queryFor("example.com.", dnsmessage.TypeA))
	f.Fuzz(func(t *testing.T, query []byte) {
		n := newNames()
		reply := n.answer(query)
		if reply == nil {
			return
		}
		address := addressIn(t, reply)
		isMadeUp := madeUp.Contains(address) && hostName.MatchString(n.hostAt(address))
		if address.IsValid() && !address.IsLoopback() && !isMadeUp {
			t.Errorf("%q is at %s", n.hostAt(address), address)
		}
	})
}
