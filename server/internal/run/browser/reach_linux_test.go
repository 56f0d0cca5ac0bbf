package browser

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"sync"
	"testing"

	"deskhand/server/internal/host/web/netguard"
	"deskhand/server/internal/run/sandbox"
	"deskhand/server/testenv"
	"deskhand/server/testenv/site"
	"deskhand/server/worker"
)

func TestMain(m *testing.M) {
	worker.Enter()
	os.Setenv("SHELL", "/bin/false") // no start-up file of the real user is run
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Both servers are on loopback, and the test says that 127.0.0.2 is the internet.
func TestAPublicPageCannotReachAGrantedPrivateOne(t *testing.T) {
	testenv.Need(t, "chromium")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	var mu sync.Mutex
	var reached []string
	private := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.URL.Path != "/favicon.ico" {
			reached = append(reached, r.URL.Path)
		}
		w.Header().Set("Content-Type", "text/html")
	}))
	defer private.Close()
	pages := http.NewServeMux()
	public := &httptest.Server{Listener: must(net.Listen("tcp", "127.0.0.2:0")), Config: &http.Server{Handler: pages}}
	public.Start()
	defer public.Close()
	site.Page(pages, "/{$}", "")
	pages.Handle("/bounce", http.RedirectHandler(private.URL+"/redirect", http.StatusFound))

	pool := NewPool(Options{
		Dir: t.TempDir(), Program: func() string { return "chromium" }, IsOwnPort: func(uint16) bool { return false },
		Sandboxes: new(sandbox.Service),
		ZoneOf: func(address netip.Addr) netguard.Zone {
			return map[bool]netguard.Zone{
				true:  netguard.Public,
				false: netguard.Private,
			}[address == netip.MustParseAddr("127.0.0.2")]
		},
	})
	defer pool.Close()
	s := must(pool.Open(t.Context(), "agent", Kind{Headless: true}))
	defer must(s.Turn(t.Context(), Access{Origin: func(netguard.Origin) bool { return true }}))()
	tab := must(s.Current())
	reachFrom := func(page string) []string {
		must(tab.Open(t.Context(), page, page, ""))
		must(tab.Evaluate(t.Context(), fmt.Sprintf(`{
			const to = %q, load = (el) => new Promise((done) => { el.onload = el.onerror = el.onclose = done });
			const frame = Object.assign(document.createElement('iframe'), {src: to + '/frame'});
			document.body.append(frame);
			const worker = new Worker(URL.createObjectURL(new Blob(['fetch("' + to + '/worker", {mode: "no-cors"}).finally(() => postMessage(1)).catch(() => {})'])));
			await Promise.allSettled([
				load(frame), load(new WebSocket(to.replace('http', 'ws') + '/socket')), new Promise((done) => worker.onmessage = done),
				fetch(to + '/fetch', {mode: 'no-cors', referrerPolicy: 'no-referrer'}),
			]);
		}`, private.URL)))
		mu.Lock()
		defer mu.Unlock()
		defer func() { reached = nil }()
		return slices.Compact(slices.Sorted(slices.Values(reached)))
	}

	o := must(tab.Open(t.Context(), public.URL+"/bounce", public.URL, ""))
	if !o.Unreachable || o.Failures[0].Reason != netguard.FromOutside {
		t.Errorf("a redirect gave %+v", o)
	}
	if got := reachFrom(public.URL); len(got) > 0 {
		t.Errorf("the public page reached %q", got)
	}
	all := []string{"/", "/fetch", "/frame", "/socket", "/worker"}
	if got := reachFrom(private.URL); !slices.Equal(got, all) {
		t.Errorf("the private page reached only %q of its own", got)
	}
	origin, _ := netguard.OriginOf(private.URL)
	s.Admit(origin)
	if !slices.Equal(reachFrom(public.URL), all[1:]) {
		t.Error("once admitted, it is still not reached")
	}
}
