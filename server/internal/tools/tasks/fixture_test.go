package tasks_test

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"deskhand/server/control"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestMain(m *testing.M) {
	testenv.IsolateGit()
	servertest.Main(m)
}

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata") }

type args = servertest.Args

// fixture is a server in trust mode, and a shell of the user's own in its workspace.
type fixture struct {
	*servertest.Fixture
	t rapid.TB
}

func start(t *testing.T) fixture {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are a POSIX shell's")
	}
	testenv.Need(t, "git")
	f := fixture{servertest.Start(t, servertest.Options{Mode: control.ModeTrust}), t}
	t.Setenv("XDG_DATA_HOME", f.Outside) // for its trash
	return f
}

// startInRepository has one commit, of a.txt and b.txt.
func startInRepository(t *testing.T) fixture {
	f := start(t)
	f.user(`git init -q -b main; seq 1 9 >a.txt; echo b >b.txt; git add .; git commit -qm first`)
	return f
}

// user runs a script as the user would, beside Deskhand.
func (f fixture) user(script string) string {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = f.Workspace, append(os.Environ(), "GIT_OPTIONAL_LOCKS=0")
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// agent runs a script through Deskhand, and gives its operation.
func (f fixture) agent(script string) string {
	f.t.Helper()
	return f.OK("run_shell", args{"command": "set -e; " + script, "shell": "sh"}).Field("operation_id")
}

// stateScript prints all that a rewind must bring back, for every repository in the folder.
const stateScript = `
	find . -name .git -prune -o \( -type f -exec cksum {} + \) -o -print | sort
	find . -name .git -prune -o -type f -perm -100 -print | sort
	for tree in $(find . -name .git -prune | sort); do (
		cd "$tree/.." 2>/dev/null || cd "$(dirname "$tree")"
		echo "== $tree"
		git symbolic-ref -q HEAD || git rev-parse HEAD
		git for-each-ref
		git ls-files --stage -t -v
		git stash list --format='%H %gs'
		git config --local --list
		git status --porcelain
		git fsck --no-dangling --no-progress 2>&1 | grep -v '^notice' || true
		ls "$(git rev-parse --git-dir)" | grep -E '^(MERGE_HEAD|CHERRY_PICK_HEAD|rebase-)' || true
	) done`

func (f fixture) state() string {
	f.t.Helper()
	return f.user(stateScript)
}

func (f fixture) wantState(want string) {
	f.t.Helper()
	if diff := cmp.Diff(strings.Split(want, "\n"), strings.Split(f.state(), "\n")); diff != "" {
		f.t.Fatalf("the state differs (-want +got):\n%s", diff)
	}
}

// latest reviews the task that changed something last.
func (f fixture) latest() control.TaskReview {
	f.t.Helper()
	tasks, err := f.Operator.Tasks(context.Background(), 1)
	f.must(err)
	review, err := f.Operator.Task(context.Background(), tasks[0].ID)
	f.must(err)
	return review
}

// rewind takes the latest task back as the user.
func (f fixture) rewind(request control.RewindRequest) control.Rewind {
	f.t.Helper()
	rewind, err := f.Operator.RewindTask(context.Background(), f.latest().ID, request)
	f.must(err)
	return rewind
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) wantIn(text string, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func (f fixture) wantOutput(script, want string) {
	f.t.Helper()
	if got := f.user(script); got != want {
		f.t.Errorf("%s gives\n%s\nwant\n%s", script, got, want)
	}
}
