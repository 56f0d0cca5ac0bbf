package scenarios

import (
	"fmt"
	"os"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// startLarge gives a workspace whose search for links is slow enough to be kept between calls.
func startLarge(t *testing.T) *servertest.Fixture {
	t.Helper()
	f := servertest.Start(t, servertest.Options{})
	for i := range 3000 {
		f.Write(fmt.Sprintf("src/%d/a.txt", i), "")
	}
	return f
}

func TestALinkThatACommandMadeCountsAtOnce(t *testing.T) {
	f := startLarge(t)
	f.Write(".gitignore", "ignored/\n")
	f.Write("ignored/a.txt", "")
	f.Write("api/.env.local", "needle")
	f.Write("config/dev.conf", "needle")
	f.Write("check.sh", "")
	runGit(t, f, "init")
	for _, link := range []struct {
		command, tool string
		args          servertest.Args
	}{
		{"ln -s ../config/dev.conf api/.env", "read_file", reading("config/dev.conf")},
		{"ln api/.env.local ignored/notes.txt", "read_file", reading("ignored/notes.txt")},
		{"ln -s ../../check.sh .git/hooks/pre-commit", "write_file", writing("check.sh")},
	} {
		linking := servertest.Args{"command": link.command}
		f.Fails(fault.ApprovalPending, "run_shell", linking)
		f.Answer(control.AllowOnce)
		f.OK("run_shell", linking)
		wantAsks(f, link.tool, link.args)
	}
}

func TestALinkThatMovedCountsAtOnce(t *testing.T) {
	f := startLarge(t)
	f.Write("api/dev.conf", "needle")
	testenv.Must(t, os.Symlink("dev.conf", f.Path("api/settings")))
	f.OK("read_file", reading("api/dev.conf"))
	f.OK("move_file", servertest.Args{"source": "api/settings", "destination": "api/.env"})
	wantAsks(f, "read_file", reading("api/dev.conf"))
}
