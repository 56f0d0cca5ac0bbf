package browser_test

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/site"
)

var (
	//go:embed testdata/server.js
	serverScript string
	//go:embed testdata/ways.js
	waysScript string
)

func startSandboxed(t *testing.T) fixture {
	testenv.Need(t, "node")
	f := startWith(t, servertest.Options{Sandbox: "on"})
	if f.Call("run_shell", args{"command": "true"}).Field("sandboxed") != "true" {
		testenv.Missing(t, "the sandbox")
	}
	f.Write("server.js", serverScript)
	return f
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// serveInside starts a server in the agent's sandbox, and gives its origin and job.
func (f fixture) serveInside(address string) (origin, job string) {
	_, port, _ := net.SplitHostPort(address)
	job = f.OK("submit_job", args{"command": "node server.js " + port}).Field("job_id")
	testenv.Eventually(f.t, "the server's start", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "http://" + address, job
}

func (f fixture) setMode(mode control.Mode) {
	_, err := f.Operator.SetMode(f.t.Context(), mode)
	testenv.Must(f.t, err)
}

// listener is a server outside, which notes all that it hears.
type listener struct {
	*httptest.Server
	connections atomic.Int32
	paths       sync.Map
}

func listen(t *testing.T, start func(*httptest.Server)) *listener {
	l := new(listener)
	l.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		l.paths.Store(r.URL.Path, true)
		w.Header().Set("Content-Type", "text/html")
	}))
	l.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			l.connections.Add(1)
		}
	}
	start(l.Server)
	t.Cleanup(l.Close)
	return l
}

// tryAllWays has a fresh page of an origin send to another.
func (f fixture) tryAllWays(from, to, referrerPolicy string) servertest.Reply {
	f.OK("browser_open_page", args{"url": from})
	return f.Call("browser_evaluate", args{"script": fmt.Sprintf("(%s)(%q, %q)", waysScript, to, referrerPolicy)})
}

func (f fixture) fetch(address string) servertest.Reply {
	script := fmt.Sprintf("fetch(%q, {mode: 'no-cors'}).then(() => 'it answered', () => 'it failed')", address)
	return f.OK("browser_evaluate", args{"script": script})
}

func TestASandboxsPageReachesOnlyWhatItsSandboxMay(t *testing.T) {
	f := startSandboxed(t)
	inside, _ := f.serveInside(freeAddress(t))
	plain := listen(t, (*httptest.Server).Start)
	secure := listen(t, (*httptest.Server).StartTLS)
	// To see a site is not to send to it from the sandbox.
	f.allowed(control.AllowAlways, "browser_open_page", args{"url": plain.URL})
	f.OK("browser_close", nil)
	plain.connections.Store(0)

	for _, outside := range []*listener{plain, secure} {
		for _, referrerPolicy := range []string{"unsafe-url", "no-referrer"} {
			f.has(f.tryAllWays(inside, outside.URL, referrerPolicy), outside.URL+" was not reached", "allow_origins")
		}
		bounce := args{"url": inside + "/bounce?to=" + outside.URL}
		f.has(f.Fails(fault.Denied, "browser_open_page", bounce), outside.URL, "allow_origins")
		if heard := outside.connections.Load(); heard > 0 {
			t.Fatalf("%s got %d connections", outside.URL, heard)
		}
	}

	asked, _ := f.allowed(control.AllowOnce, "browser_open_page", args{"url": inside, "allow_origins": []string{plain.URL}})
	host := strings.Replace(plain.URL, "http://127.0.0.1", "localhost", 1)
	testenv.WantIn(t, strings.Join(asked.Grants, "\n"), "have sandboxed commands connect to "+host)
	f.lacks(f.tryAllWays(inside, plain.URL, "no-referrer"), "was not reached")
	for way := range strings.FieldsSeq(`beacon prefetch form pop-up service-worker worker fetch redirect image script
		style frame socket`) {
		testenv.Eventually(t, "the allowed "+way, func() bool {
			_, heard := plain.paths.Load("/" + way)
			return heard
		})
	}

	// A command's grant is the page's too.
	f.allowed(control.AllowAlways, "run_shell", args{"command": "true", "allow_hosts": []string{secure.URL}})
	f.OK("browser_open_page", args{"url": inside})
	f.lacks(f.fetch(secure.URL), "was not reached")
	if secure.connections.Load() == 0 {
		t.Error("a granted host was not reached")
	}
	second, _ := f.serveInside(freeAddress(t))
	f.has(f.fetch(second), "it answered")
}

func TestASandboxsPageSendsNoNameAndNoDatagram(t *testing.T) {
	var lookUps atomic.Int32
	usual := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = usual })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		lookUps.Add(1)
		return nil, errors.ErrUnsupported
	}}
	f := startSandboxed(t)
	inside, _ := f.serveInside(freeAddress(t))
	f.has(f.tryAllWays(inside, "http://dummy-secret.example", "no-referrer"), "dummy-secret.example was not reached")
	if lookUps.Load() > 0 {
		t.Error("the name was looked up")
	}

	streams := listen(t, (*httptest.Server).Start)
	datagrams, err := net.ListenPacket("udp", "127.0.0.1:0")
	testenv.Must(t, err)
	defer datagrams.Close()
	f.OK("browser_open_page", args{"url": inside})
	f.has(f.OK("browser_evaluate", args{"script": fmt.Sprintf(`async () => {
		const call = (...urls) => new Promise((done) => {
			const peer = new RTCPeerConnection({iceServers: [{urls, username: 'dummy', credential: 'dummy'}]});
			peer.createDataChannel('');
			peer.onicecandidate = (e) => e.candidate || done(peer.iceGatheringState);
			peer.setLocalDescription();
		});
		call('turn:%[2]s?transport=tcp'); // it never gives up
		await new WebTransport('https://%[1]s').ready.catch(() => {});
		return call('stun:%[1]s', 'turn:%[1]s', 'turns:%[2]s');
	}`, datagrams.LocalAddr(), streams.Listener.Addr())}), "complete")
	_, err = datagrams.WriteTo([]byte("the end"), datagrams.LocalAddr())
	testenv.Must(t, err)
	first := make([]byte, 1500)
	size, _, err := datagrams.ReadFrom(first)
	testenv.Must(t, err)
	if string(first[:size]) != "the end" || streams.connections.Load() > 0 {
		t.Errorf("WebRTC sent %q, and made %d connections", first[:size], streams.connections.Load())
	}
}

func TestASandboxsPageStartsNoMailProgram(t *testing.T) {
	programs := t.TempDir()
	testenv.Must(t, os.WriteFile(filepath.Join(programs, "xdg-email"), []byte("#!/bin/sh\n"), 0o700))
	t.Setenv("PATH", programs+":"+os.Getenv("PATH")) // so that a failure starts no real one
	f := startSandboxed(t)
	inside, _ := f.serveInside(freeAddress(t))
	f.OK("browser_open_page", args{"url": inside})
	f.has(f.Call("browser_click", args{"name": "Mail"}), "the page of mailto: did not load")
}

func TestOnlyItsOwnClientDrivesASandboxsPageUnasked(t *testing.T) {
	f := startSandboxed(t)
	address := freeAddress(t)
	inside, job := f.serveInside(address)
	open, click := args{"url": inside}, args{"role": "button", "selector": "button"}
	f.has(f.OK("browser_open_page", open), "From inside")
	f.has(f.OK("browser_click", click), "Pressed")
	f.OK("browser_screenshot", nil)

	f.OK("browser_click", args{"name": "Report"})
	f.OK("browser_downloads", args{"destination": "saved"})
	f.allowed(control.Deny, "browser_downloads", args{"destination": filepath.Join(f.Outside, "saved")})
	f.OK("browser_upload", args{"name": "File", "paths": []string{"saved/report.txt"}})
	f.allowed(control.Deny, "browser_upload", args{"name": "File", "paths": []string{f.Write(".env", "KEY=dummy")}})

	f.NewClient(control.Token{Name: "second"}).Fails(fault.ApprovalPending, "browser_open_page", open)
	f.Answer(control.Deny)
	f.allowed(control.Deny, "browser_open_page", args{"url": inside, "headless": false})
	f.setMode(control.ModeAsk)
	f.allowed(control.Deny, "browser_snapshot", nil)
	f.setMode(control.ModeReadonly)
	f.allowed(control.Deny, "browser_open_page", open)
	f.setMode(control.ModeAuto)
	rule := control.DenyRule{Pattern: "site:127.0.0.1"}
	testenv.Must(t, f.Operator.AddDenyRule(t.Context(), rule))
	f.has(f.Fails(fault.Denied, "browser_click", click), rule.Pattern)
	testenv.Must(t, f.Operator.RemoveDenyRule(t.Context(), rule.Pattern))

	// The tab stays open while something outside takes the port.
	other, _ := f.serveInside(freeAddress(t))
	f.OK("cancel_job", args{"job_id": job})
	outside := listen(t, func(server *httptest.Server) {
		testenv.Must(t, server.Listener.Close())
		testenv.Eventually(t, "the port's release", func() bool {
			var err error
			server.Listener, err = net.Listen("tcp", address)
			return err == nil
		})
		server.Start()
	})
	f.allowed(control.Deny, "browser_click", click)
	f.allowed(control.Deny, "browser_extract", nil)
	f.OK("browser_open_page", args{"url": other})
	f.has(f.fetch(inside), "it failed", inside+" was not reached")
	if outside.connections.Load() > 0 {
		t.Error("the port's new owner was reached")
	}
}

func TestASandboxsPageStaysOutOfOtherSessions(t *testing.T) {
	f := startSandboxed(t)
	address := freeAddress(t)
	// The grant is from a time when no sandbox had the port.
	f.allowed(control.AllowAlways, "browser_open_page", args{"url": "http://" + address})
	inside, _ := f.serveInside(address)
	site.Page(f.pages, "/signed-in", `<h1>From outside</h1><script>document.cookie = 'login=dummy-cookie'</script>`)
	f.pages.Handle("/inwards", http.RedirectHandler(inside, http.StatusFound))
	f.allowed(control.AllowAlways, "browser_open_page", args{"url": f.url + "/signed-in"})
	f.has(f.Fails(fault.Denied, "browser_open_page", args{"url": f.url + "/inwards"}), "a sandbox serves it")

	f.has(f.OK("browser_open_page", args{"url": inside}), "cookies: undefined")
	f.has(f.OK("browser_snapshot", nil), "From inside")
	usual := f.OK("browser_open_page", args{"url": f.url + "/signed-in"}).Field("session_id")
	f.has(f.OK("browser_snapshot", nil), "From outside")
	f.has(f.OK("browser_open_page", args{"url": inside, "session_id": usual}), "cookies: undefined")

	const letOut = "let its pages out of the sandbox"
	asked, _ := f.allowed(control.Deny, "browser_open_page", args{"url": inside, "profile": "shop"})
	testenv.WantIn(t, strings.Join(asked.Grants, "\n"), letOut)
	asked, reply := f.allowed(control.AllowOnce, "browser_open_page", args{
		"url": f.url + "/inwards", "allow_origins": []string{inside},
	})
	testenv.WantIn(t, strings.Join(asked.Grants, "\n"), letOut)
	f.has(reply, "dummy-cookie")
	f.allowed(control.Deny, "browser_click", args{"name": "Go"})
}
