package upstream_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/standin"
)

func TestAChildGetsOnlyItsOwnSecrets(t *testing.T) {
	t.Setenv("CLOUD_PASSWORD", "of-another-program")
	t.Setenv("WANTED", "by-name")
	f := &fixture{servertest.Start(t, servertest.Options{}), standin.Folder(servertest.TempDir(t)), t}
	must(t, f.Offer(reading("env")))
	entry := f.Entry("up")
	entry.Env = map[string]string{
		"API_TOKEN": "plain words",
		"DB":        "postgres://me:s3cretpw@db/x",
		"GIVEN":     "${env:WANTED}",
		"OR":        "${UNSET_ONE:-default}",
		"AT":        "${userHome}",
	}
	entry.Args = append(entry.Args, "--api-key", "k3y0123456789")
	added := f.add(entry)
	f.approve("up")
	env := f.up("", "env", nil).Text
	home, _ := os.UserHomeDir()
	has(t, env, "AT="+home, "API_TOKEN=plain words", "me:s3cretpw@db", "GIVEN=by-name", "OR=default")
	lacks(t, env, "of-another-program")
	testenv.Eventually(t, "its line in the log", func() bool { return strings.Contains(f.log(), "it is [redacted]") })
	secrets := []string{"plain words", "s3cretpw", "k3y0123456789"}
	lacks(t, text(added), secrets...)
	f.checkKeptSecret(secrets...)

	must(t, f.Operator.RemoveServer(t.Context(), "up"))
	entry.Env = map[string]string{"API_TOKEN": "${keyring:env.API_TOKEN}"}
	entry.Args = f.Entry("up").Args
	has(t, f.add(entry).Health.Detail, "has no value")
}

func TestEditsKeepTheUsersConfig(t *testing.T) {
	for name, layout := range map[string]string{
		"map": "{\n// mine\n\"mcpServers\": {\n// about old\n\"old\": {\"command\": \"x\", \"enabled\": false, " +
			"\"autoApprove\": [] /* kept */},\n},\n}",
		"list": "{\n// mine\n\"mcpServers\": [\n// about old\n{\"name\": \"old\", \"command\": \"x\", \"enabled\": " +
			"false, \"autoApprove\": [] /* kept */},\n],\n}",
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, control.ModeAuto, reading("echo"))
			f.setConfig(layout)
			f.add(f.Entry("up"))
			old, err := f.Operator.EnableServer(t.Context(), "old")
			must(t, err)
			has(t, old.Health.Detail, `no program "x"`)
			_, err = f.Operator.DisableServer(t.Context(), "up")
			must(t, err)
			has(t, f.config(), `"disabled"`)
			must(t, f.Operator.RemoveServer(t.Context(), "up"))
			has(t, f.config(), "// mine", "// about old", "autoApprove", "/* kept */")
			lacks(t, f.config(), "stand-in", "abled")
		})
	}
}

func TestABadEntryIsExplained(t *testing.T) {
	f := serving(t, control.ModeAuto, reading("echo"))
	for servers, want := range map[string]string{
		`5`:                                    "a map of names",
		`{"a": 5}`:                             "it cannot be a JSON number",
		`{"a": {}}`:                            "either a command or a url",
		`{"a:b": {"command": "x"}}`:            "a server's name",
		`{"a": {"command": "x", "args": "y"}}`: "args cannot be a JSON string",
		`{"a": {"url": "ftp://x"}}`:            "http:// or https://",
		`{"a": {"command": "x", "sandbox": {"reed": []}}}`: "reed",
		`{"a": {"command": "x"}, "A": {"command": "x"}}`:   "given twice",
	} {
		f.setConfig(`{"mcpServers": ` + servers + strings.Repeat(" ", 10*len(want)) + `}`)
		has(t, f.OK("server_health", nil).Head, want)
		f.up("", "echo", nil)
	}
}

func TestDeskhandIsNotItsOwnUpstream(t *testing.T) {
	f := start(t, control.ModeTrust)
	own, err := url.Parse(f.URL())
	must(t, err)
	for _, entry := range []args{
		{"url": f.URL()},
		{"url": "http://localhost:" + own.Port() + "/mcp"},
		{"command": "/opt/deskhand", "args": []string{"stdio"}},
	} {
		entry["operation"], entry["name"] = "add", "up"
		has(t, f.Fails(fault.InvalidArgument, "upstream_servers", entry).Head, "Deskhand's own")
	}
	f.setConfig(fmt.Sprintf(`{"mcpServers": {"up": {"url": %q}}}`, f.URL()))
	f.awaitState(control.ServerFailed)
	has(t, f.server().Health.Detail, "Deskhand's own")
}

func TestImport(t *testing.T) {
	f := start(t, control.ModeAuto, reading("echo"))
	entry := f.Entry("up")
	must(t, os.Mkdir(filepath.Join(f.Outside, ".cursor"), 0o700))
	must(t, os.WriteFile(filepath.Join(f.Outside, ".cursor", "mcp.json"), fmt.Appendf(nil, `{"mcpServers": { // theirs
		"My Tools": {"command": %s, "args": %s, "env": {"PORT": 80, "GITHUB_TOKEN": "t0ps3cret"}},
		"deskhand": {"url": "http://127.0.0.1:1/mcp"}, "renamed": {"url": %q}, "odd": {"args": 1}}}`, text(entry.Command), text(entry.Args), f.URL()), 0o600))
	must(t, os.WriteFile(filepath.Join(f.Outside, "config.toml"),
		[]byte(
			"[mcp_servers.remote]\nurl = 'https://example.invalid/mcp'\nbearer_token_env_var = 'T'\nenabled = false\n"),
		0o600))
	imported := func(request control.ServerImport) string {
		outcomes, err := f.Operator.ImportServers(t.Context(), request, "HOME="+f.Outside, "USERPROFILE="+f.Outside,
			"CODEX_HOME="+f.Outside)
		must(t, err)
		return text(outcomes)
	}
	listed := imported(control.ServerImport{App: "cursor", DryRun: true})
	has(t, listed, `"name":"My-Tools"`, "PORT=80", "it is Deskhand itself", "Deskhand's own", "args cannot be")
	servers, _ := f.Operator.Servers(t.Context())
	if len(servers) > 0 || imported(control.ServerImport{App: "cursor"}) != listed {
		t.Errorf("a dry run added %v, or listed other than what was done", servers)
	}
	has(t, imported(control.ServerImport{App: "cursor"}), "already a server")
	has(t, imported(control.ServerImport{App: "codex"}), "Bearer ${env:T}")
	f.approve("My-Tools")
	f.OK("My-Tools:echo", nil)
	has(t, f.OK("upstream_servers", args{"operation": "list"}).Head, "2 servers", `"state":"disabled"`)
	f.checkKeptSecret("t0ps3cret")
}

func TestImportKnowsEachClientsWays(t *testing.T) {
	f := start(t, control.ModeAuto)
	imported := func(app, file, config string, names ...string) string {
		path := filepath.Join(f.Outside, filepath.FromSlash(file))
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(config, "\n", "\r\n")), 0o600))
		request := control.ServerImport{App: app, Names: names, Disabled: true}
		outcomes, err := f.Operator.ImportServers(t.Context(), request, "HOME="+f.Outside, "USERPROFILE="+f.Outside,
			"CODEX_HOME="+f.Outside)
		return fmt.Sprint(outcomes, err)
	}
	has(t, imported("claude-code", ".claude.json", `{"mcpServers": {"all": {"command": "a"}},
		"projects": {"/shop": {"mcpServers": {"db": {"command": "b"}, "all": {"command": "c"},
			"web": {"url": "https://h.invalid", "oauth": {"clientId": "mine", "callbackPort": 8123, "scopes": "read write"}}}}}}`),
		"{db b [In the folder /shop] }", "one before it has that name")
	has(t, strings.Join(strings.Fields(f.config()), ""), `"client_id":"mine"`, `"redirect_port":8123`,
		`["read","write"]`)
	has(t, imported("gemini", ".gemini/settings.json",
		`{"mcpServers": {"g": {"command": "x", "env": {"API_KEY": "$MY_KEY", "W": "pa$WORD"}}}}`),
		"API_KEY=${MY_KEY}", "W=pa$WORD")
	has(t, imported("codex", "config.toml", "[mcp_servers.c]\ncommand = 'x'\nenv_vars = ['REGION']\n"),
		"your variable REGION")

	cursor := `{"mcpServers": {"a": {"command": "x", "args": ["${workspaceFolder}"]}, "b": {"command": "x", "envFile": ".env"}, "My Öwn": {"command": "x"}}}`
	has(t, imported("cursor", ".cursor/mcp.json", cursor, "a", "b", "My Öwn"), "${workspaceFolder}, which only",
		`"envFile", which only`, "{My-Own x")
	has(t, imported("cursor", ".cursor/mcp.json", cursor, "typo"), `no server "typo"`)
	has(t, imported("cursor", ".cursor/mcp.json", `{"mcpServers": [{"name": "a"}]}`), "mcp.json")
}
