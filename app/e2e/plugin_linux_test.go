package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/testenv"
)

// probing is the test plugin, and what lies inside and outside its scopes.
type probing struct {
	*install
	dir, open, shut string
}

func newProbing(t *testing.T) probing {
	t.Helper()
	testenv.Need(t, "node")
	p := probing{install: newInstall(t, "API_TOKEN=of-the-user"), dir: filepath.Join(t.TempDir(), "probe")}
	must(t, os.CopyFS(p.dir, os.DirFS("testdata/probe")))
	for _, name := range []string{"readable/f", "writable/f", "outside/f"} {
		p.write(name, "content")
	}
	for _, port := range []*string{&p.open, &p.shut} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		*port = fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	}
	return p
}

func (p probing) installPlugin(timeoutSec int) {
	p.t.Helper()
	manifest := fmt.Sprintf(`{"name": "probe", "command": "node", "args": ["server.js"], "timeout_sec": %d, "permissions": {"data": true},
		"scopes": {"read": [%q], "write": [%q], "ports": [%s]}}`, timeoutSec, p.path("readable"), p.path("writable"), p.open)
	must(p.t, os.WriteFile(filepath.Join(p.dir, "deskhand-plugin.json"), []byte(manifest), 0o644))
	installed := query[control.Plugin](p.install, "plugin", "install", "--replace", p.dir)
	if installed.WhyNotConfined != "" {
		testenv.Missing(p.t, "confinement ("+installed.WhyNotConfined+")")
	}
}

func probe(server, deed, target string) args {
	return args{"name": server + ":try", "args": args{"deed": deed, "target": target}}
}

func (p probing) wantWalls(agent caller, server string) {
	p.t.Helper()
	for _, c := range [][3]string{
		{"read", p.path("readable/f"), "content"},
		{"write", p.path("writable/new"), "written"},
		{"connect", p.open, "connected"},
		{"read", p.path("outside/f"), "refused"},
		{"write", p.path("readable/new"), "refused"},
		{"read", filepath.Join(p.home, "token.key"), "refused"},
		{"connect", p.shut, "refused"},
		{"connect", filepath.Join(p.home, "control.sock"), "refused"},
		{"getenv", "API_TOKEN", "unset"},
	} {
		if got := agent.ok("call_tool_destructive", probe(server, c[0], c[1])).output; !strings.HasPrefix(got, c[2]) {
			p.t.Errorf("%s %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
	p.wantFile("writable/new", "written")
}

func TestAPluginReachesOnlyItsScopes(t *testing.T) {
	t.Parallel()
	p := newProbing(t)
	app, agent := p.serveTrusting(p.newSecret())
	p.installPlugin(60)
	refused := func(why string) {
		t.Helper()
		got, err := agent.try("call_tool_destructive", probe("probe", "count", ""))
		must(t, err)
		if got.OK || !strings.Contains(got.Errors[0].Message, why) {
			t.Errorf("got %+v, want a refusal with %q", got, why)
		}
	}
	refused("approved")
	p.run("upstream", "approve", "probe")
	p.wantWalls(agent, "probe")
	agent.ok("call_tool_destructive", probe("probe", "count", ""))
	got := agent.ok("call_tool_destructive", probe("probe", "count", "")).output
	if got != "1 in this process, 2 in all" {
		t.Errorf("the second call says %q", got)
	}

	must(t, os.Rename(p.path("readable"), p.path("moved")))
	must(t, os.Symlink("outside", p.path("readable")))
	refused("has moved")
	must(t, os.Remove(p.path("readable")))
	must(t, os.Rename(p.path("moved"), p.path("readable")))

	copies, _ := filepath.Glob(filepath.Join(p.home, "plugins/probe/*/server.js"))
	must(t, os.WriteFile(copies[0]+".more", nil, 0o600))
	refused("changed since it was installed")
	p.installPlugin(60)

	go func() { _, _ = agent.try("call_tool_destructive", probe("probe", "hang", p.path("writable/mark"))) }()
	eventually(t, "the plugin hangs", func() bool { return p.read("writable/mark") == "hanging" })
	app.kill()
	eventually(t, "its processes have gone", func() bool { return !isRunning("sleep\x00617") })

	p.run("plugin", "remove", "probe")
	if left, _ := os.ReadDir(filepath.Join(p.home, "plugins")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

// isRunning looks at every command line, since a confined process has no DESKHAND_HOME to be known by.
func isRunning(commandLine string) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(paths, func(path string) bool {
		content, _ := os.ReadFile(path)
		return strings.HasPrefix(string(content), commandLine)
	})
}

func TestAnyStdioServerCanBeConfined(t *testing.T) {
	t.Parallel()
	p := newProbing(t)
	p.installPlugin(0) // it says whether this computer can confine
	_, agent := p.serveTrusting(p.newSecret())
	p.run("upstream", "add", "boxed", "--allow-read", p.dir, "--allow-read", p.path("readable"), "--allow-write",
		p.path("writable"), "--allow-port", p.open,
		"--", "node", filepath.Join(p.dir, "server.js"))
	p.run("upstream", "approve", "boxed")
	p.wantWalls(agent, "boxed")
}
