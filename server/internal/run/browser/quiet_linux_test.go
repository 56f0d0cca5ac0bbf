package browser

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"testing"

	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/sandbox"
	"deskhand/server/testenv"
	"deskhand/server/testenv/site"
)

// No name resolves and no other address is dialed, so a call home shows as a failure of the proxy.
func TestTheBrowserSendsNothingOfItsOwn(t *testing.T) {
	testenv.Need(t, "chromium")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	usual := net.DefaultResolver
	defer func() { net.DefaultResolver = usual }()
	net.DefaultResolver = &net.Resolver{
		PreferGo: true,
		Dial:     func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported },
	}
	pages := http.NewServeMux()
	site.Page(pages, "/", `<img src="http://pictures.example/"><form method=post><input name=email type=email><input name=password type=password><textarea>helo</textarea><button>Go</button></form>`)
	web := httptest.NewServer(pages)
	defer web.Close()
	pool := NewPool(Options{
		Dir: t.TempDir(), Program: func() string { return "chromium" }, IsOwnPort: func(uint16) bool { return false },
		Sandboxes: new(sandbox.Service),
		ZoneOf: func(address netip.Addr) netguard.Zone {
			return map[bool]netguard.Zone{true: netguard.Private, false: netguard.Forbidden}[address.IsLoopback()]
		},
	})
	defer pool.Close()
	for _, profile := range []string{"named", ""} {
		s := must(pool.Open(t.Context(), "agent", Kind{Headless: true, Profile: profile}))
		tab := must(s.Current())
		failures := must(tab.Open(t.Context(), web.URL, web.URL, "")).Failures
		for _, name := range []string{"email", "password"} {
			err := must(tab.Find(t.Context(), Target{Selector: "[name=" + name + "]"})).
				Fill(t.Context(), "ada@example.com")
			if err != nil {
				t.Fatal(err)
			}
		}
		button := must(tab.Find(t.Context(), Target{Name: "Go"}))
		failures = append(failures,
			must(tab.Do(t.Context(), func() error { return button.Click(t.Context(), "left", 1) })).Failures...)
		if len(failures) == 0 ||
			slices.ContainsFunc(failures, func(failure netguard.Failure) bool {
				return failure.To.Host != "pictures.example"
			}) {
			t.Errorf("with the profile %q it tried %v, want only the page's picture", profile, failures)
		}
	}
}
