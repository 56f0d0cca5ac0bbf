package oauth

import (
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

func FuzzRedirectStaysOnThisComputer(f *testing.F) {
	f.Add("http://127.0.0.1/callback?a=1", "http://127.0.0.1:9/callback?a=1")
	f.Add("http://localhost", "http://localhost:1@example.test")
	f.Add("http://[::1]/a", "http://[::1%25eth0]:2/a")
	f.Fuzz(func(t *testing.T, registered, asked string) {
		to := registration{Redirects: []string{registered}}.redirectTo(asked)
		if to == nil {
			return
		}
		// As a browser reads it: the host ends at the first of these.
		rest, isHTTP := strings.CutPrefix(to.String(), "http://")
		authority := rest[:strings.IndexAny(rest+"/", `/\?#`)]
		host := (&url.URL{Host: authority}).Hostname()
		address, err := netip.ParseAddr(host)
		local := strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
		if !isHTTP || !local || strings.Contains(authority, "@") {
			t.Fatalf("it redirects to %s", to)
		}
	})
}
