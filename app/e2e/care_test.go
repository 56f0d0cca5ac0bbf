package e2e

import (
	"archive/zip"
	"bufio"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
)

// withOwnApps keeps the commands away from the configs of whoever runs the tests.
func withOwnApps(t *testing.T) (in *install, user string) {
	user = t.TempDir()
	var env []string
	for _, name := range control.AppVariables {
		env = append(env, name+"=")
	}
	in = newInstall(t, append(env, "HOME="+user, "USERPROFILE="+user)...)
	in.configure(`{"listen": "127.0.0.1:0", "panel_listen": "127.0.0.1:0"}`)
	return in, user
}

func (in *install) configure(config string) {
	must(in.t, os.MkdirAll(in.home, 0o700))
	must(in.t, os.WriteFile(filepath.Join(in.home, "config.json"), []byte(config), 0o600))
}

// wantCheck runs the doctor, which must fail exactly when a check does.
func (in *install) wantCheck(name string, status control.Verdict, says string) {
	in.t.Helper()
	output, failure := in.try("doctor", "-o", "json")
	var checks []control.Check
	must(in.t, json.Unmarshal(output, &checks))
	found := slices.ContainsFunc(checks, func(c control.Check) bool {
		return c.Name == name && c.Status == status && strings.Contains(c.Summary+c.Fix, says)
	})
	if (failure != nil) != (status == control.Failed) || !found {
		in.t.Errorf("want %s %s with %q, got %s (%v)", name, status, says, output, failure)
	}
	for _, check := range checks {
		if check.Status != control.Passed && check.Fix == "" {
			in.t.Errorf("%+v has no fix", check)
		}
	}
}

func TestDoctorNamesEachFaultWithItsFix(t *testing.T) {
	in, user := withOwnApps(t)
	in.wantCheck("server", control.Warned, "deskhand start")

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	in.configure(fmt.Sprintf(`{"listen": %q, "panel_listen": "127.0.0.1:0"}`, taken.Addr()))
	in.wantCheck("port:mcp", control.Failed, "already in use")
	in.wantOutput("Connected Cursor", "connect", "cursor")

	in.configure(`{"mode": `)
	in.wantCheck("state", control.Failed, "config.json")

	in.configure(`{"language_servers": {"go": ["no-such-server"]}, "browser": "no-such-browser"}`)
	in.start("serve")
	in.wantCheck("browser", control.Warned, "no-such-browser")
	in.wantCheck("language:go", control.Warned, "no-such-server")
	in.wantCheck("client:cursor", control.Warned, "deskhand connect cursor")
	in.wantOutput("outdated", "connect")
	in.run("connect", "cursor")
	in.wantCheck("client:cursor", control.Passed, filepath.Join(user, ".cursor", "mcp.json"))
	in.wantFailure(1, "the nearest is cursor", "connect", "curser")
}

func TestWhatConnectWritesForClaudeDesktopRuns(t *testing.T) {
	in, _ := withOwnApps(t)
	content, err := os.ReadFile(query[control.AppChange](in, "connect", "claude-desktop").ConfigPath)
	must(t, err)
	var config struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	must(t, json.Unmarshal(content, &config))
	entry := config.MCPServers["deskhand"]
	in.start("serve")

	desktop := *in
	desktop.program = []string{entry.Command}
	desktop.env = append(privateEnv(t), "DESKHAND_HOME="+entry.Env["DESKHAND_HOME"])
	bridge := desktop.command(entry.Args...)
	requests, err := bridge.StdinPipe()
	must(t, err)
	replies, err := bridge.StdoutPipe()
	must(t, err)
	spawn(t, bridge)
	_, err = fmt.Fprintln(requests, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"c","version":"1"}}}`)
	must(t, err)
	if reply, err := bufio.NewReader(replies).ReadString('\n'); err != nil || !strings.Contains(reply, `"serverInfo"`) {
		t.Fatalf("the bridge answered %q: %v", reply, err)
	}
	if query[control.Token](in, "token", "show", "claude-desktop").LastSeen.IsZero() {
		t.Error("it did not come as claude-desktop")
	}
}

func TestFeedbackIsRedacted(t *testing.T) {
	in, user := withOwnApps(t)
	in.start("serve")
	in.run("connect", "cursor")
	in.run("call", "write_file", `{"path": "private-name.txt", "content": "x"}`)
	secret := "ghp_" + strings.Repeat("a1", 18)
	must(t, os.WriteFile(filepath.Join(in.home, "logs", "crash-1.txt"), []byte("panic: "+secret+" in "+user), 0o600))

	path := filepath.Join(t.TempDir(), "bundle.zip")
	in.wantOutput("Nothing has been sent", "feedback", "--file", path)
	in.wantFailure(1, "bundle.zip", "feedback", "--file", path)
	bundle, err := zip.OpenReader(path)
	must(t, err)
	defer bundle.Close()
	for name, want := range map[string]string{
		"about.txt":         "deskhand ",
		"doctor.json":       "client:cursor",
		"status.json":       "running",
		"settings.json":     "listen",
		"activity.json":     "write_file",
		"logs/deskhand.log": "serving MCP",
		"logs/crash-1.txt":  "panic: [redacted] in ~",
	} {
		content, err := fs.ReadFile(bundle, name)
		text := strings.ReplaceAll(string(content), `\\`, `\`)
		if err != nil || !strings.Contains(text, want) || strings.Contains(text, secret) ||
			strings.Contains(text, user) || strings.Contains(text, "private-name") {
			t.Errorf("%s holds %s (%v)", name, content, err)
		}
	}
}

func TestHelpAsJSONAndCompletions(t *testing.T) {
	type help struct {
		Name     string
		Choices  []string
		Flags    []struct{ Name, Type string }
		Commands []help
	}
	in := newInstall(t)
	root := query[help](in, "--help-json")
	offersZed := func(h help) bool { return h.Name == "connect" && slices.Contains(h.Choices, "zed") }
	if !slices.ContainsFunc(root.Commands, offersZed) {
		t.Errorf("%+v", root)
	}
	// Its required flag is not asked for.
	create := query[help](in, "token", "create", "--help-json")
	if create.Name != "create" || !strings.Contains(fmt.Sprint(create.Flags), "{name string}") {
		t.Errorf("%+v", create)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		in.wantOutput("__complete", "completion", shell)
	}
	in.wantOutput("claude-code", "__complete", "connect", "cl")
	in.wantOutput("readonly", "__complete", "serve", "--mode", "")
	in.start("serve")
	in.run("token", "create", "--name", "mine")
	in.wantOutput("mine", "__complete", "token", "revoke", "")
	in.wantOutput("read_file", "__complete", "activity", "list", "--tool", "")
	in.run("call", "workflow_start",
		`{"definition": {"name": "Look", "steps": [{"name": "health", "tool": "server_health"}]}}`)
	in.wantOutput("\tLook", "__complete", "workflow", "show", "")
}

func TestActivityCommands(t *testing.T) {
	in := newInstall(t)
	in.start("serve")
	in.run("call", "server_health")
	watch := in.command("activity", "watch", "--tool", "write_file", "-o", "json")
	printed, err := watch.StdoutPipe()
	must(t, err)
	watching := spawn(t, watch)
	eventually(t, "it watches", func() bool { return strings.Contains(watching.said(), "Watching") })

	in.run("call", "server_health")
	in.run("call", "write_file", `{"path": "a.txt", "content": "postgres://me:tiger@db/x"}`)
	var call control.Activity
	must(t, json.NewDecoder(printed).Decode(&call))
	if call.ID != 3 || call.Severity != control.High {
		t.Errorf("watch printed %+v", call)
	}
	in.wantOutput("connection_string in the arguments", "activity", "show", call.RequestID)
	in.wantOutput("deskhand undo "+call.OperationID, "activity", "show", "3")
	if calls := query[[]control.Activity](in, "activity", "--sensitive", "--since", "1h"); len(calls) != 1 {
		t.Errorf("%+v", calls)
	}
	sum := query[control.ActivitySummary](in, "activity", "summary")
	if sum.Calls != 3 || sum.Changes != 1 || sum.Sensitive != 1 {
		t.Errorf("%+v", sum)
	}
	in.wantFailure(1, "jsonl or csv", "activity", "export", "--format", "xls", "--file", in.path("out.csv"))
	in.run("activity", "export", "--search", "a.txt", "--file", in.path("out.csv"))
	if rows := in.read("out.csv"); strings.Count(rows, "\r\n") != 2 || !strings.Contains(rows, ",write_file,ok,") {
		t.Errorf("the export is %q", rows)
	}
}
