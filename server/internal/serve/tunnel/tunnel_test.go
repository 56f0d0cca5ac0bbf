package tunnel_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

const (
	id  = "tunnel_0123456789abcdef0123456789abcdef"
	key = "plain-looking-key"
)

func self() string {
	path, _ := os.Executable()
	return path
}

type fixture struct {
	*servertest.Fixture
	t        *testing.T
	releases *releases
}

func start(t *testing.T) fixture {
	t.Helper()
	f := fixture{
		t:        t,
		releases: serveReleases(t),
		Fixture:  servertest.Start(t, servertest.Options{Mode: control.ModeTrust}),
	}
	testenv.Must(t, os.WriteFile(filepath.Join(f.Home, "config.json"),
		fmt.Appendf(nil, `{"tunnel": {"releases_url": %q}}`, f.releases.url), 0o600))
	if got := f.change(control.TunnelChange{}); got.Settings.ReleasesURL != f.releases.url || got.Enabled {
		t.Fatalf("at first: %+v", got)
	}
	return f
}

func (f fixture) change(change control.TunnelChange) control.Tunnel {
	f.t.Helper()
	tunnel, err := f.Operator.ChangeTunnel(f.t.Context(), change)
	testenv.Must(f.t, err)
	return tunnel
}

func (f fixture) turnOn(change control.TunnelChange) {
	f.t.Helper()
	change.Enabled = new(true)
	change.ID = new(id)
	change.Key = new(key)
	f.change(change)
	f.await(control.TunnelReady, "")
}

func (f fixture) await(state control.TunnelState, detail string) (tunnel control.Tunnel) {
	f.t.Helper()
	defer func() {
		if f.t.Failed() {
			f.t.Logf("the tunnel: %+v", tunnel)
		}
	}()
	testenv.Eventually(f.t, fmt.Sprint("the tunnel to be ", state, ": ", detail), func() bool {
		tunnel, _ = f.Operator.Tunnel(f.t.Context())
		return tunnel.State == state && strings.Contains(tunnel.Health.Detail, detail)
	})
	return tunnel
}

// ask makes a request of the stand-in, and returns the status and the body.
func (f fixture) ask(path, body string) string {
	f.t.Helper()
	base, err := os.ReadFile(filepath.Join(f.Home, "tunnel", "health-url"))
	testenv.Must(f.t, err)
	request, _ := http.NewRequest(http.MethodPost, string(base)+path, strings.NewReader(body))
	request.Header = http.Header{
		"Content-Type":       {"application/json"},
		"Accept":             {"application/json, text/event-stream"},
		control.BridgeHeader: {"1"},
	}
	response, err := http.DefaultClient.Do(request)
	testenv.Must(f.t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.Status + " " + string(text)
}

func (f fixture) client() proc.ID {
	_, number, _ := strings.Cut(f.ask("/given", ""), "pid=")
	pid, _ := strconv.Atoi(number)
	process, _ := proc.Identify(pid)
	return process
}

func (f fixture) want(got, part string) {
	f.t.Helper()
	if !strings.Contains(got, part) {
		f.t.Errorf("%q is not in %s", part, got)
	}
}

func TestChatGPTComesInAsAClientOfItsOwn(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.releases.offered.Store(new(pack(t, "v0.0.12", goodSet(t))))
	f.change(control.TunnelChange{Enabled: new(true)})
	f.await(control.TunnelFailed, "has no id")
	f.change(control.TunnelChange{ID: new(id)})
	f.await(control.TunnelFailed, "has no key")
	f.turnOn(control.TunnelChange{})

	write := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"write_file","arguments":{"path":%q,"content":"x"}}}`, f.Path("a.txt"))
	f.want(f.ask("/mcp", write), "approval_pending")
	f.want(f.Answer(control.Deny).Client, "tunnel")
	f.change(control.TunnelChange{MaxMode: control.ModeAuto})
	f.ask("/mcp", strings.Replace(write, `"x"`, `"raised"`, 1))
	f.want(f.Read("a.txt"), "raised")
	f.want(f.ask("/.well-known/oauth-protected-resource/mcp", ""), "404")

	arguments, given, _ := strings.Cut(f.ask("/given", ""), "\n")
	f.want(given, "key="+key)
	lines, err := f.Operator.TunnelLog(t.Context(), 10)
	testenv.Must(t, err)
	log := strings.Join(lines, "\n")
	f.want(log, "401 for ***")
	seen := arguments + log
	if strings.Contains(seen, key) || strings.Contains(seen, "dh_") || strings.Contains(seen, "\x1b") {
		t.Errorf("a secret or an escape shows in %s", seen)
	}

	client := f.client()
	f.change(control.TunnelChange{Enabled: new(false)})
	testenv.Eventually(t, "the client to end", func() bool { return !client.Alive() })
}

func TestHealthIsWhatChatGPTWouldFind(t *testing.T) {
	t.Parallel()
	f := start(t)
	keyFile := f.Write("key.txt", "\xff\xfek\x00e\x00y\x00-\x00f\x00i\x00l\x00e\x00\r\x00\n\x00")
	f.turnOn(control.TunnelChange{Binary: new(self()), Profile: new("work"), KeyFile: &keyFile})
	f.want(f.ask("/given", ""), "--profile work")
	f.want(f.ask("/given", ""), "key=key-file\n")

	f.ask("/cut", "")
	f.await(control.TunnelFailed, `is refused: "poll failed" error="401 for ***"`)
	status, _ := f.Operator.Status(t.Context())
	if status.Health.Level != control.Degraded || status.Health.Remedy != control.RemedyTunnel {
		t.Errorf("Deskhand's health is %+v", status.Health)
	}
	f.ask("/refused", "")
	f.await(control.TunnelFailed, "requires auth")
	f.await(control.TunnelReady, "")

	testenv.Must(t, f.client().Kill())
	f.await(control.TunnelFailed, "ended")
	f.await(control.TunnelReady, "")

	client := f.client()
	_, err := f.Operator.RevokeToken(t.Context(), "tunnel")
	testenv.Must(t, err)
	f.await(control.TunnelFailed, "revoked")
	if client.Alive() || f.releases.requests.Load() > 0 {
		t.Error("the client outlives its token, or a release was looked up for the user's own binary")
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Parallel()
	f := start(t)
	for _, change := range []control.TunnelChange{
		{ID: new(key)},
		{Profile: new("--config")},
		{Version: new("../x")},
		{Binary: new("relative")},
		{Key: new(key + " twice")},
		{MaxMode: "all"},
	} {
		_, err := f.Operator.ChangeTunnel(t.Context(), change)
		if fault.CodeOf(err) != fault.InvalidArgument || strings.Contains(err.Error(), key) {
			t.Errorf("%+v: %v", change, err)
		}
	}
}
