package browser

import (
	"net/url"
	"strings"
	"testing"
)

func FuzzOriginIsNeverAnotherHosts(f *testing.F) {
	for _, seed := range []string{
		"blob:https://a.test:443/x", "http://u@A.test./", "file:///a%20b?c#d", "about:blank", "data:,http://a.test",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		origin := originOf(address)
		if strings.Contains(origin, "://") && originOf(origin+"/") != origin {
			t.Fatalf("its origin %q is spelled %q the second time", origin, originOf(origin+"/"))
		}
		if parsed, err := url.Parse(address); err == nil && parsed.Scheme == "file" && strings.Contains(origin, "://") {
			t.Fatalf("a file has the origin %q", origin)
		}
	})
}
