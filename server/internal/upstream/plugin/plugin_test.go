package plugin_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "--plugin" {
		server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "wait"},
			func(
				_ context.Context,
				_ *mcp.CallToolRequest,
				args struct{ Seconds int },
			) (*mcp.CallToolResult, any, error) {
				time.Sleep(time.Duration(args.Seconds) * time.Second)
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "waited"}}}, nil, nil
			})
		_ = server.Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	servertest.Main(m)
}

// folder makes a plugin with an empty program. more continues its manifest.
func folder(t *testing.T, more string) string {
	t.Helper()
	dir := servertest.TempDir(t)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "deskhand-plugin.json"),
		[]byte("\ufeff// a comment\r\n"+`{"name": "p", "command": "./run.exe", `+more+`}`), 0o644))
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "run.exe"), []byte("#!/bin/sh\n"), 0o755))
	return dir
}

func TestABadPluginIsNotInstalled(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	testenv.Must(t, f.Operator.AddDenyRule(t.Context(), control.DenyRule{Pattern: "tax"}))
	own, _ := url.Parse(f.URL())
	reading := func(path string) string { return folder(t, fmt.Sprintf(`"scopes": {"read": [%q]}`, path)) }
	spoiled := func(spoil func(dir string) error) string {
		dir := folder(t, "")
		testenv.Must(t, spoil(dir))
		return dir
	}
	cases := map[string]string{
		"has no deskhand-plugin.json": f.Outside,
		"outside Deskhand's own":      f.Home,
		"name must be":                folder(t, `"name": "../x"`),
		`not "nul"`:                   folder(t, `"name": "nul"`),
		"a file inside the plugin":    folder(t, `"command": "./a/../../run.exe"`),
		"not an executable file":      folder(t, `"command": "./none"`),
		`unknown field "netwrok"`:     folder(t, `"permissions": {"netwrok": true}`),
		"cannot be a JSON number":     folder(t, `"scopes": {"ports": [70000]}`),
		"which is Deskhand's own":     folder(t, `"scopes": {"ports": [`+own.Port()+`]}`),
		"not an absolute path":        reading("../up"),
		"your whole home":             reading("~"),
		"is Deskhand's own state":     reading(filepath.Join(f.Home, "logs")),
		"does not exist":              reading(f.Path("none")),
		"a deny rule covers":          reading(f.Write("tax/2026", "")),
		"at most 256 MiB": spoiled(func(dir string) error {
			return os.Truncate(filepath.Join(dir, "run.exe"), 257<<20)
		}),
		"at most 32 deep": spoiled(func(dir string) error {
			return os.MkdirAll(filepath.Join(dir, strings.Repeat("d/", 33)), 0o755)
		}),
	}
	if runtime.GOOS == "linux" {
		cases["is a link"] = spoiled(func(dir string) error {
			return os.Symlink("run.exe", filepath.Join(dir, "link"))
		})
		cases["lead out of its confinement"] = reading("/proc")
	}
	for want, dir := range cases {
		_, err := f.Operator.InstallPlugin(t.Context(), control.PluginInstall{Dir: dir})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if left, _ := os.ReadDir(filepath.Join(f.Home, "plugins")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestWhatWasShownIsWhatIsInstalled(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	dir := folder(t, "")
	install := func(request control.PluginInstall, want fault.Code) control.Plugin {
		t.Helper()
		request.Dir = dir
		p, err := f.Operator.InstallPlugin(t.Context(), request)
		if fault.CodeOf(err) != want || want == "" && err != nil {
			t.Fatalf("%+v: got %v, want %q", request, err, want)
		}
		return p
	}
	shown := install(control.PluginInstall{DryRun: true}, "")
	install(control.PluginInstall{SHA256: shown.SHA256}, "")
	install(control.PluginInstall{}, fault.AlreadyExists)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "more"), nil, 0o644))
	install(control.PluginInstall{SHA256: shown.SHA256, Replace: true}, fault.StaleFile)
	replaced := install(control.PluginInstall{Replace: true}, "")
	f.Reopen(nil)
	plugins, err := f.Operator.Plugins(t.Context())
	kept, _ := os.ReadDir(filepath.Join(f.Home, "plugins", "p"))
	if err != nil || len(plugins) != 1 || plugins[0].SHA256 != replaced.SHA256 || len(kept) != 2 {
		t.Errorf("after a restart: %+v, %v, with %v", plugins, err, kept)
	}
}

func TestACallIsConfinedOrAllowedAndEndsInTime(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
	dir := folder(t, `"args": ["--plugin"], "timeout_sec": 6`)
	self, _ := os.Executable()
	program, err := os.ReadFile(self)
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "run.exe"), program, 0o755))
	installed, err := f.Operator.InstallPlugin(t.Context(), control.PluginInstall{Dir: dir})
	testenv.Must(t, err)
	if installed.WhyNotConfined != "" {
		server, _ := f.Operator.RestartServer(t.Context(), "p")
		if !strings.Contains(server.Health.Detail, "cannot be confined") {
			t.Fatalf("without the user's word: %+v", server)
		}
		_, err = f.Operator.ChangePlugin(t.Context(), "p", control.PluginChange{Unconfined: true})
		testenv.Must(t, err)
	}
	var tools []control.ServerTool
	testenv.Eventually(t, "its tools", func() bool {
		tools, _ = f.Operator.ServerTools(t.Context(), "p", true)
		return len(tools) == 1
	})
	_, err = f.Operator.ApproveTools(t.Context(), "p", tools)
	testenv.Must(t, err)
	wait := func(seconds int) servertest.Reply {
		return f.Call("call_tool_destructive", servertest.Args{
			"name": "p:wait",
			"args": servertest.Args{"Seconds": seconds},
		})
	}
	testenv.Eventually(t, "a call to be quick enough", func() bool { return wait(0).Text == "waited" })
	if reply := wait(600); reply.OK || !strings.Contains(reply.Head, "6s") {
		t.Errorf("past its limit: %s", reply.Head)
	}
}

func TestRemovingAPluginLeavesTheServerThatHasItsName(t *testing.T) {
	t.Parallel()
	f := servertest.Start(t, servertest.Options{})
	_, err := f.Operator.InstallPlugin(t.Context(), control.PluginInstall{Dir: folder(t, "")})
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(filepath.Join(f.Home, "config.json"),
		[]byte(`{"mcpServers": {"p": {"command": "x", "disabled": true}}}`), 0o600))
	testenv.Must(t, f.Operator.RemovePlugin(t.Context(), "p"))
	plugins, _ := f.Operator.Plugins(t.Context())
	if left, err := f.Operator.Server(t.Context(), "p"); err != nil || left.Kind != control.ServerStdio ||
		len(plugins) > 0 {
		t.Errorf("%+v is left (%v), with the plugins %v", left, err, plugins)
	}
}
