package git_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestMain(m *testing.M) {
	testenv.IsolateGit()
	servertest.Main(m)
}

type args = servertest.Args

// fixture is a server whose workspace is a repository without a commit.
type fixture struct {
	*servertest.Fixture
	t *testing.T
}

func start(t *testing.T, mode control.Mode) fixture {
	testenv.Need(t, "git")
	f := fixture{servertest.Start(t, servertest.Options{Mode: mode}), t}
	f.git("init", "--quiet", "--initial-branch=main")
	return f
}

func needUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such names, links or modes")
	}
}

func (f fixture) try(arguments ...string) (string, error) {
	cmd := exec.Command("git",
		append([]string{"-c", "core.quotePath=false", "-c", "protocol.file.allow=always"}, arguments...)...)
	cmd.Dir = f.Workspace
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (f fixture) git(arguments ...string) string {
	f.t.Helper()
	output, err := f.try(arguments...)
	if err != nil {
		f.t.Fatalf("git %q: %v\n%s", arguments, err, output)
	}
	return output
}

func (f fixture) hash(revision string) string { return strings.TrimSpace(f.git("rev-parse", revision)) }

// commit writes files, given as name and content, and commits all.
func (f fixture) commit(message string, files ...string) {
	f.t.Helper()
	for i := 0; i < len(files); i += 2 {
		f.Write(files[i], files[i+1])
	}
	f.git("add", "--all")
	f.git("commit", "--quiet", "--message", message)
}

func (f fixture) script(name, body string) string {
	path := f.Write(name, "#!/bin/sh\n"+body+"\n")
	testenv.Must(f.t, os.Chmod(path, 0o755))
	return path
}

// allowed makes a call that must ask, allows it, and gives the question and the reply.
func (f fixture) allowed(choice control.Choice, tool string, arguments args) (control.Approval, servertest.Reply) {
	f.t.Helper()
	f.Fails(fault.ApprovalPending, tool, arguments)
	return f.Answer(choice), f.Call(tool, arguments)
}

func want(t *testing.T, what, got, wanted string) {
	t.Helper()
	if strings.TrimRight(got, "\n") != strings.TrimRight(wanted, "\n") {
		t.Errorf("%s is\n%s\nwant\n%s", what, got, wanted)
	}
}

var wantIn = testenv.WantIn
