package e2e

import (
	"encoding/json"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
)

// serveTraced serves under strace, and returns the file of its trace too.
func (in *install) serveTraced(secret string, options ...string) (*process, caller, string) {
	trace := filepath.Join(in.t.TempDir(), "trace")
	plain := in.program
	traced := *in
	traced.program = slices.Concat([]string{testenv.Need(in.t, "strace"), "-f", "-qq", "-o", trace}, options, plain)
	server := spawn(in.t, traced.command("serve", "--listen", "127.0.0.1:0", "--panel-listen", "127.0.0.1:0",
		"--workspace", in.workspace, "--mode", "trust"))
	in.t.Cleanup(func() { _, _ = in.try("quit") }) // it may have been killed
	return server, in.connect(secret), trace
}

func TestEditIsFlushedInOrderBeforeItIsAcknowledged(t *testing.T) {
	in := newInstall(t)
	in.write("a.txt", "old\n")
	// Calls are listed as they end, and the journal's flush is made slow.
	server, agent, trace := in.serveTraced(in.newSecret(), "-y", "-z", "-s", "1000", "-e",
		"inject=fdatasync:delay_enter=200ms", "-e", "trace=fsync,fdatasync,renameat,renameat2,write,openat2")
	agent.ok("replace_exact", args{"path": "a.txt", "old": "old", "new": "new"})
	in.run("quit")
	server.wantExit(t, 0)

	content, err := os.ReadFile(trace)
	must(t, err)
	const intent, staged = `fdatasync\(\d+<[^>]*deskhand\.db-wal>`, `fsync\(\d+<[^>]*/\.deskhand-[^>]*\.tmp>`
	rest := string(content)
	for _, step := range [][2]string{
		{"the file is read", `openat2\(.*/a\.txt"`},
		{
			"the intent with the before-image, and the new content, are flushed",
			`(?s)` + intent + `.*?` + staged + `|` + staged + `.*?` + intent,
		},
		{"it is renamed into place", `renameat2?\(.*\.tmp", .*/a\.txt"`},
		{"the folder is flushed", `fsync\(\d+<` + regexp.QuoteMeta(in.workspace) + `>`},
		{"the client is told", `write\(\d+<(socket|TCP).*Replaced 1 match`},
	} {
		at := regexp.MustCompile(step[1]).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("this is not next: %s\n%s", step[0], rest)
		}
		rest = rest[at[1]:]
	}
}

const threeFilePatch = "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-the old and longer line\n+new\n" +
	"--- /dev/null\n+++ b/b.txt\n@@ -0,0 +1 @@\n+b\n" +
	"--- a/c.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-c\n"

var (
	unpatched = [3]string{"the old and longer line\n", absent, "c\n"}
	patched   = [3]string{"new\n", "b\n", absent}
)

func (in *install) threeFiles() [3]string {
	return [3]string{in.read("a.txt"), in.read("b.txt"), in.read("c.txt")}
}

// crashDuringPatch kills the real server as it makes a system call, on a file
// if one is named.
func (in *install) crashDuringPatch(secret, systemCall, file string) {
	options := []string{"-e", "trace=" + systemCall, "-e", "inject=" + systemCall + ":signal=KILL"}
	if file != "" {
		options = append(options, "-P", in.path(file))
	}
	server, agent, _ := in.serveTraced(secret, options...)
	if got, err := agent.try("apply_patch", args{"root": ".", "patch": threeFilePatch}); err == nil {
		in.t.Fatalf("it did not crash: %+v", got)
	}
	server.exitCode(in.t)
}

func patchable(t *testing.T) *install {
	in := newInstall(t)
	in.write("a.txt", unpatched[0])
	in.write("c.txt", unpatched[2])
	return in
}

func TestCrashAtEachStageGivesItsVerdict(t *testing.T) {
	for _, stage := range []struct {
		name, systemCall, file string
		hardLinked             bool
		verdict                string
		want                   [3]string
	}{
		{"planning", "openat2", "a.txt", false, "", unpatched},
		{"before the first rename", "renameat2", "", false, "not_done", unpatched},
		{"halfway through a file written in place", "ftruncate", "a.txt", true, "not_done", unpatched},
		{"staging the second file", "fchmod", "", false, "not_done", unpatched},
		{"before the outcome", "fsync", ".", false, "done", patched},
	} {
		t.Run(stage.name, func(t *testing.T) {
			in := patchable(t)
			if stage.hardLinked {
				must(t, os.Link(in.path("a.txt"), filepath.Join(filepath.Dir(in.workspace), "link")))
			}
			in.crashDuringPatch(in.newSecret(), stage.systemCall, stage.file)
			in.start("serve")
			var verdict string
			logs := strings.Join(query[[]string](in, "logs"), "\n")
			found := regexp.MustCompile(`verdict=(\w+)`).FindStringSubmatch(logs)
			if found != nil {
				verdict = found[1]
			}
			left, _ := os.ReadDir(in.workspace)
			if got := in.threeFiles(); verdict != stage.verdict || got != stage.want || len(left) != 2 {
				t.Errorf("the verdict is %q, with %q in %v", verdict, got, left)
			}
			if stage.verdict == "done" {
				in.run("undo", "--since", "10m")
				in.wantFile("c.txt", unpatched[2])
			}
		})
	}
}

func TestHalfPatchThatSomeoneTouchedIsPutToTheUser(t *testing.T) {
	in := patchable(t)
	secret := in.newSecret()
	in.crashDuringPatch(secret, "fchmod", "")
	in.write("a.txt", "mine\n")
	_, agent := in.serveTrusting(secret)

	uncertain := query[[]control.Uncertain](in, "recover")
	health := query[control.Status](in, "status").Health
	if len(uncertain) != 1 || health.Level != control.Degraded ||
		!strings.Contains(uncertain[0].Evidence[0], "a.txt is neither") || in.read("a.txt") != "mine\n" {
		t.Fatalf("%+v, with %+v", uncertain, health)
	}
	operation := args{"operation_id": uncertain[0].OperationID}
	patch := args{"root": ".", "patch": threeFilePatch}
	repeat, err := agent.try("apply_patch", patch)
	must(t, err)
	if failure := repeat.wantError(t, fault.Uncertain); !strings.Contains(failure.Hint, uncertain[0].OperationID) {
		t.Errorf("the repeat is not pointed to it: %+v", failure)
	}
	for _, tool := range []string{"inspect_uncertain_operation", "reconcile_operation"} {
		if summary := agent.ok(tool, operation).Summary; !strings.Contains(summary, "is uncertain") {
			t.Errorf("%s says %s", tool, summary)
		}
	}

	// Even in trust mode, only the user settles it.
	acknowledged := make(chan answer)
	go func() {
		got, _ := agent.try("acknowledge_uncertain_operation", operation) // an error leaves it not ok
		acknowledged <- got
	}()
	in.run("approvals", "deny", in.awaitApprovals(1)[0].ID)
	(<-acknowledged).wantError(t, fault.Denied)

	in.run("recover", "undo", uncertain[0].OperationID)
	got := in.threeFiles()
	health = query[control.Status](in, "status").Health
	if got != unpatched || health.Level != control.Healthy {
		t.Fatalf("after undoing it: %q, %+v", got, health)
	}
	agent.ok("apply_patch", patch)
}

func TestWatchdogRestartsAServerThatStopsAnswering(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.start("serve")
	before := query[control.Status](in, "status")
	deafen(t, before)

	var after control.Status
	eventually(t, "it has restarted", func() bool {
		output, _ := in.try("status", "-o", "json") // it fails during the restart
		return json.Unmarshal(output, &after) == nil && after.StartedAt.After(before.StartedAt) &&
			after.State == control.StateRunning
	})
	in.wantReport(after.Health, "restarted itself", "hang-*.txt")
	in.run("call", "server_health")
}

// deafen shuts down the listening socket of a server that this test started.
func deafen(t *testing.T, status control.Status) {
	address, err := url.Parse(status.MCPURL)
	must(t, err)
	process, err := unix.PidfdOpen(status.PID, 0)
	must(t, err)
	defer unix.Close(process)
	for theirs := range 64 {
		fd, err := unix.PidfdGetfd(process, theirs, 0)
		if err != nil {
			continue
		}
		name, _ := unix.Getsockname(fd)
		if inet, ok := name.(*unix.SockaddrInet4); ok && strconv.Itoa(inet.Port) == address.Port() {
			must(t, unix.Shutdown(fd, unix.SHUT_RDWR))
		}
		must(t, unix.Close(fd))
	}
	if conn, err := net.Dial("tcp", address.Host); err == nil {
		conn.Close()
		testenv.Missing(t, "the right to reach a child's descriptors")
	}
}

func TestCrashLeavesAReport(t *testing.T) {
	in := newInstall(t)
	server := in.start("serve")
	must(t, server.cmd.Process.Signal(syscall.SIGABRT))
	server.exitCode(t)
	in.start("serve")
	in.wantReport(query[control.Status](in, "status").Health, "crashed", "crash-*.txt")
	if health := query[control.Status](in, "restart").Health; health.Level != control.Healthy {
		t.Errorf("after Restart: %+v", health)
	}
}

func (in *install) wantReport(health control.Health, says, pattern string) {
	in.t.Helper()
	reports, _ := filepath.Glob(filepath.Join(in.home, "logs", pattern))
	if len(reports) != 1 || health.Level != control.Degraded || !strings.Contains(health.Summary, says) ||
		!strings.Contains(health.Detail, reports[0]) {
		in.t.Fatalf("%+v, with the reports %q", health, reports)
	}
	if stacks, _ := os.ReadFile(reports[0]); !strings.Contains(string(stacks), "deskhand/app.") {
		in.t.Errorf("the report holds %.500s", stacks)
	}
}

func TestUndoRestoresReadOnlyFilesAndFolders(t *testing.T) {
	in := newInstall(t)
	in.bindByModes()
	in.write("locked.txt", "old\n")
	in.write("plain.txt", "plain\n")
	in.write("vendor/lib/a.go", "package lib\n")
	must(t, os.Chmod(in.path("locked.txt"), 0o444))
	must(t, os.Chmod(in.path("vendor/lib"), 0o555))
	t.Cleanup(func() { must(t, os.Chmod(in.path("vendor/lib"), 0o755)) })
	_, agent := in.serveTrusting(in.newSecret())

	agent.fails(fault.Denied, "replace_exact", args{"path": "locked.txt", "old": "old", "new": "new"})
	agent.ok("run_shell", args{"command": "sed -i s/old/new/ locked.txt && chmod 444 plain.txt"})
	agent.ok("copy_file", args{"source": "vendor", "destination": "copy"})
	agent.ok("delete_file", args{"path": "vendor", "recursive": true})
	in.run("undo", "--since", "10m")

	in.wantFile("locked.txt", "old\n")
	in.wantFile("copy/lib/a.go", absent)
	for name, want := range map[string]os.FileMode{"locked.txt": 0o444, "plain.txt": 0o644, "vendor/lib": 0o555} {
		if info, err := os.Stat(in.path(name)); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s is not %v: %v", name, want, err)
		}
	}
}

func TestCommandCutShortIsNotRetriedAndCanBeUndone(t *testing.T) {
	in := newInstall(t)
	secret := in.newSecret()
	server, agent := in.serveTrusting(secret)
	const command = "echo half >> half.txt; sleep 60"
	go agent.try("run_shell", args{"command": command}) //nolint:errcheck // its server is killed
	eventually(t, "the command has begun", func() bool { return in.read("half.txt") == "half\n" })
	server.kill()
	_, agent = in.serveTrusting(secret)

	agent.fails(fault.Uncertain, "run_shell", args{"command": command, "cwd": in.workspace, "timeout_sec": 900})
	var uncertain []control.Uncertain
	eventually(t, "it can be undone", func() bool {
		uncertain = query[[]control.Uncertain](in, "recover")
		return len(uncertain) == 1 && uncertain[0].CanUndo &&
			strings.Contains(strings.Join(uncertain[0].Evidence, "\n"), "half.txt")
	})
	in.run("recover", "undo", uncertain[0].OperationID)
	in.wantFile("half.txt", absent)
}

func TestEditsAfterACrashAreNotTakenForTheCommands(t *testing.T) {
	in := newInstall(t)
	in.write("notes.txt", "before\n")
	secret := in.newSecret()
	server, agent := in.serveTrusting(secret)
	go agent.try("run_shell", args{"command": "echo half > half.txt; sleep 60"}) //nolint:errcheck // its server is killed
	eventually(t, "the command has begun", func() bool { return in.read("half.txt") == "half\n" })
	server.kill()
	in.awaitNoOffspring("")
	time.Sleep(50 * time.Millisecond) // past the tick of the clock that dates files
	in.write("notes.txt", "the user's\n")
	in.serveTrusting(secret)

	card := query[[]control.Uncertain](in, "recover")[0]
	evidence := strings.Join(card.Evidence, "\n")
	if !strings.Contains(evidence, "stopped: change "+in.path("notes.txt")) || card.UndoOutcome != "delete 1 file" ||
		!card.CanChoose {
		t.Fatalf("%+v", card)
	}
	in.run("recover", "undo", card.OperationID)
	in.wantFile("half.txt", absent)
	in.wantFile("notes.txt", "the user's\n")
	in.run("undo", card.OperationID, "--path", in.path("notes.txt"))
	in.wantFile("notes.txt", "before\n")
}
