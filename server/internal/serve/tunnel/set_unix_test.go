//go:build unix

package tunnel_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/testenv"
)

func reporting(version, otherwise string) string {
	return fmt.Sprintf("#!/bin/sh\n[ \"$1\" = --version ] && exec echo '%s'\n%s\n", version, otherwise)
}

func goodSet(*testing.T) map[string]string {
	return map[string]string{
		flavor: reporting("0.0.12 git sha: 0 flavor=runtime-cloudflared",
			`exec '`+self()+`' "$@"`),
		"cloudflared":               reporting("cloudflared version 2026.7.2 (built today)", ""),
		"cloudflared-manifest.json": `{"version": "2026.7.2"}`,
		"../../escape":              "x",
	}
}

func TestABadDownloadIsNeverKept(t *testing.T) {
	t.Parallel()
	f := start(t)
	ran := filepath.Join(f.Outside, "ran")
	with := func(name, content string) release {
		files := goodSet(t)
		files[name] = content
		if content == "" {
			delete(files, name)
		}
		return pack(t, "v0.0.12", files)
	}
	spoiled := func(spoil func(*release)) release {
		r := with(flavor, "#!/bin/sh\ntouch '"+ran+"'\n")
		spoil(&r)
		return r
	}
	serving := func(serve func(http.ResponseWriter, []byte)) release {
		return spoiled(func(r *release) { r.serve = serve })
	}
	for want, offered := range map[string]release{
		"does not match its digest": serving(func(w http.ResponseWriter, a []byte) {
			_, _ = w.Write(bytes.Replace(a, []byte("2026"), []byte("2027"), 1))
		}),
		"cut off or changed": serving(func(w http.ResponseWriter, a []byte) { _, _ = w.Write(a[:100]) }),
		"is larger than":     serving(func(w http.ResponseWriter, a []byte) { _, _ = w.Write(append(a, 0)) }),
		"cut off after 100 bytes": serving(func(w http.ResponseWriter, a []byte) {
			w.Header().Set("Content-Length", strconv.Itoa(len(a)))
			_, _ = w.Write(a[:100])
		}),
		"gives no SHA-256 digest": spoiled(func(r *release) { r.digest = "" }),
		"is not what SHA256SUMS.txt lists": spoiled(func(r *release) {
			r.sums = strings.Repeat("0", 64) + r.sums[64:]
		}),
		"not the release that was asked":   spoiled(func(r *release) { r.tag = "../v0.0.12" }),
		"lacks cloudflared":                with("cloudflared", ""),
		"the version v0.0.11, not v0.0.12": with(flavor, reporting("0.0.11 git sha: 0", "")),
		"of its manifest":                  with("cloudflared", reporting("cloudflared version 2026.7.20", "")),
	} {
		f.releases.offered.Store(&offered)
		if _, err := f.Operator.UpdateTunnel(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if left, _ := os.ReadDir(filepath.Join(f.Home, "tunnel")); len(left) > 0 {
			t.Errorf("%s: %v is left", want, left)
		}
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("a program ran before its sums were checked")
	}
}

func TestTheLastGoodSetStandsIn(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.releases.offered.Store(new(pack(t, "v0.0.12", goodSet(t))))
	f.turnOn(control.TunnelChange{})
	fallsBack := func(why string) {
		t.Helper()
		f.Reopen(nil)
		got := f.await(control.TunnelReady, "")
		if got.ClientVersion != "v0.0.12" || !strings.Contains(got.Warning, why) {
			t.Errorf("got %+v, want a warning of %q", got, why)
		}
	}
	f.releases.offered.Store(nil)
	fallsBack("502")
	broken := goodSet(t)
	broken[flavor] = reporting("0.0.13", "echo 'unknown flag' >&2")
	f.releases.offered.Store(new(pack(t, "v0.0.13", broken)))
	fallsBack("v0.0.13 does not start")

	asked := f.releases.requests.Load()
	f.change(control.TunnelChange{Version: new("0.0.12")})
	if got := f.await(control.TunnelReady, ""); got.Warning != "" || f.releases.requests.Load() != asked {
		t.Errorf("a pinned version that is here was looked up: %+v", got)
	}
	f.Reopen(func() {
		testenv.Must(t, os.WriteFile(filepath.Join(f.Home, "tunnel", "v0.0.12", "cloudflared"),
			[]byte("changed"), 0o700))
	})
	f.await(control.TunnelFailed, "look up the release v0.0.12")
}
