package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/testenv"
)

// A hook holds the commit up, before or after the head moves, while Deskhand is killed.
func TestCrashMidCommitIsSettledFromTheHead(t *testing.T) {
	for hook, want := range map[string]struct{ state, commits string }{
		"pre-commit":  {"not_done", "1"},
		"post-commit": {"done", "2"},
	} {
		t.Run(hook, func(t *testing.T) {
			in := newInstall(t, "GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test",
				"GIT_COMMITTER_EMAIL=test@example.com")
			git := func(arguments ...string) string {
				cmd := exec.Command(testenv.Need(t, "git"), arguments...)
				cmd.Dir, cmd.Env = in.workspace, in.env
				output, err := cmd.Output()
				must(t, err)
				return strings.TrimSpace(string(output))
			}
			git("init", "--quiet")
			git("commit", "--quiet", "--allow-empty", "--message", "first")
			in.write("a.txt", "a\n")
			git("add", ".")
			in.write("a.txt", "not staged\n")
			in.write(".git/hooks/"+hook, "#!/bin/sh\necho >.git/reached\nsleep 600\n")
			must(t, os.Chmod(filepath.Join(in.workspace, ".git", "hooks", hook), 0o755))

			secret := in.newSecret()
			server, agent := in.serveTrusting(secret)
			go agent.try("git_commit", args{"message": "second", "all": hook == "post-commit"}) //nolint:errcheck // its server is killed
			eventually(t, "the hook runs", func() bool { return in.read(".git/reached") != absent })
			server.kill()
			in.awaitNoOffspring("sleep")

			_, agent = in.serveTrusting(secret)
			if uncertain := query[[]control.Uncertain](in, "recover", "list"); len(uncertain) > 0 {
				t.Errorf("it was left to the user: %+v", uncertain)
			}
			log := string(in.mustTry("logs"))
			if !strings.Contains(log, "tool=git_commit verdict="+want.state) ||
				git("rev-list", "--count", "HEAD") != want.commits {
				t.Errorf("want %s and %s commits; the log says:\n%s", want.state, want.commits, log)
			}
			must(t, os.Remove(filepath.Join(in.workspace, ".git", "hooks", hook)))
			again, err := agent.try("git_commit", args{"message": "second", "all": hook == "post-commit"})
			if err != nil || again.OK != (want.state == "not_done") || git("rev-list", "--count", "HEAD") != "2" {
				t.Errorf("the same call again gave %+v, %v", again, err)
			}
		})
	}
}

func TestUserReadsAndDeletesNotes(t *testing.T) {
	in := newInstall(t)
	_, agent := in.serveTrusting(in.newSecret())
	agent.ok("memory_update", args{"section": "fixes", "items": []string{"Restart \x1b[2Jit"}})
	agent.ok("memory_update", args{"section": "preferences", "items": []string{"Tabs"}})
	shown := string(in.mustTry("memory", "show", in.workspace))
	if !strings.Contains(shown, "Restart") || strings.Contains(shown, "\x1b") {
		t.Errorf("the notes show as %q", shown)
	}
	if _, err := in.try("memory", "delete", in.workspace, "--text", ""); err == nil {
		t.Error("an empty --text was taken")
	}
	left := query[[]control.Note](in, "memory", "delete", in.workspace, "--section", "fixes")
	if len(left) != 1 || left[0].Text != "Tabs" {
		t.Errorf("%+v are left", left)
	}
}

func (in *install) mustTry(arguments ...string) []byte {
	in.t.Helper()
	output, err := in.try(arguments...)
	must(in.t, err)
	return output
}
