package e2e

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
)

// wantFailure runs a command that must end with a code, and name its cause.
func (in *install) wantFailure(code int, says string, arguments ...string) {
	in.t.Helper()
	output, err := in.try(arguments...)
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || exit.ExitCode() != code || !strings.Contains(err.Error()+string(output), says) {
		in.t.Errorf("want exit code %d and %q, got %v\n%s", code, says, err, output)
	}
}

func (in *install) wantOutput(says string, arguments ...string) {
	in.t.Helper()
	if output, err := in.try(arguments...); err != nil || !strings.Contains(string(output), says) {
		in.t.Errorf("%q: want %q, got %s (%v)", arguments, says, output, err)
	}
}

func TestFailedStartsGiveTheirExitCodes(t *testing.T) {
	in := newInstall(t)
	serve := func(more ...string) []string {
		return append([]string{"serve", "--listen", "127.0.0.1:0", "--panel-listen", "127.0.0.1:0"}, more...)
	}
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	in.wantFailure(2, "already in use", serve("--listen", taken.Addr().String())...)
	in.wantFailure(2, "already in use", serve("--panel-listen", taken.Addr().String())...)
	in.wantFailure(4, "must be a loopback address", serve("--listen", "0.0.0.0:0")...)
	in.wantFailure(4, "the mode must be", serve("--mode", "yolo")...)
	in.wantFailure(4, "is not a folder", serve("--workspace", in.path("missing"))...)
	in.wantFailure(1, "unknown command", "stauts")
	in.wantFailure(1, "no Deskhand is running", "status")

	server := in.start("serve")
	in.wantFailure(3, "another Deskhand is running", serve()...)
	in.run("quit")
	server.wantExit(t, 0)

	config := filepath.Join(in.home, "config.json")
	must(t, os.WriteFile(config, []byte("{\n\"mode\": }"), 0o600))
	in.wantFailure(4, "config.json: line 2", serve()...)
	in.wantFailure(4, "config.json: line 2", "stdio")
	must(t, os.Remove(config))

	path := filepath.Join(in.home, "deskhand.db")
	database, err := os.ReadFile(path)
	must(t, err)
	const userVersion = 60 // its offset in SQLite's header
	database[userVersion+2] = 1
	must(t, os.WriteFile(path, database, 0o600))
	in.wantFailure(3, "written by a newer Deskhand", serve()...)
}

func TestStateCanBeManagedWhileNothingRuns(t *testing.T) {
	in := newInstall(t)
	in.run("workspace", "add", in.workspace, "--read-only")
	in.run("mode", "ask")
	made := query[control.Token](in, "token", "create", "--name", "ci", "--permissions", "read,write", "--expires",
		"30d", "--profile", "minimal")
	in.wantFailure(1, "already a token", "token", "create", "--name", "ci")
	in.wantFailure(1, "a permission is one of", "token", "create", "--name", "x", "--permissions", "admin")
	shown := query[control.Token](in, "token", "show", "ci")
	if made.Secret == "" || shown.Secret != "" || len(shown.Permissions) != 2 || shown.ExpiresAt.IsZero() {
		t.Errorf("made %+v, shown %+v", made, shown)
	}
	in.run("token", "revoke", "ci")
	in.wantOutput("revoked", "token", "list")
	again := query[control.Token](in, "token", "regenerate", "ci")
	if again.Secret == made.Secret || again.Profile != "minimal" {
		t.Errorf("regenerated %+v", again)
	}
	in.wantOutput("read_only: true", "workspace", "list", "-o", "yaml")
	in.wantOutput("replace_exact", "tools")

	in.start("serve")
	status := query[control.Status](in, "status")
	if status.Mode != control.ModeAsk || len(status.Workspaces) != 1 || status.PID == 0 || status.PanelURL == "" {
		t.Errorf("%+v", status)
	}
	in.wantFailure(5, "read-only", "call", "write_file", `{"path": "a.txt", "content": ""}`)
}

func TestCallApproveAndUndoFromATerminal(t *testing.T) {
	in := newInstall(t)
	in.write("a.txt", "a")
	in.start("serve", "--approval-wait", "0")
	remove := []string{"call", "delete_file", `{"path": "a.txt"}`}
	in.wantFailure(1, "approval_pending", remove...)
	in.run("approvals", "allow", in.awaitApprovals(1)[0].ID, "--always")
	operation := query[reply](in, remove...).wantOK(t).Data.OperationID
	in.wantFile("a.txt", absent)
	in.wantOutput(operation, "activity", "list", "--tool", "delete_file", "--status", "ok")
	in.run("undo", operation)
	in.wantFile("a.txt", "a")
	in.wantFailure(1, "already undone", "undo", operation)

	in.run("grants", "revoke", query[[]control.Grant](in, "grants", "list")[0].ID)
	in.wantFailure(1, "approval_pending", remove...)
	in.run("approvals", "deny", in.awaitApprovals(1)[0].ID, "--reason", "keep it")
	in.wantFailure(5, "keep it", remove...)

	// An agent's text cannot redraw the terminal in which it is judged.
	in.run("mode", "ask")
	in.wantFailure(1, "approval_pending", "call", "run_shell", `{"command": "echo \u001b[2K\rsafe \u202e"}`)
	in.wantOutput(`echo \u{001B}[2K\rsafe \u{202E}`, "approvals", "show", in.awaitApprovals(1)[0].ID)
	in.wantOutput("serving MCP", "logs")
}
