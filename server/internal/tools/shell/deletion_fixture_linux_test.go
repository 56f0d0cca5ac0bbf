package shell_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// project is a sandboxed workspace with the user's own work in it: commits, a branch, a stash and changes.
type project struct {
	*servertest.Fixture
	t *testing.T
}

const usersWork = `
git init -q -b main . && git config user.name User && git config user.email user@example.invalid
mkdir -p src docs empty node_modules/left
printf 'node_modules/\n*.log\n' > .gitignore
echo a > src/a.txt; echo b > src/b.txt; echo guide > docs/guide.md
git add . && git commit -qm First
git branch merged
git switch -qc idea && git rm -q docs/guide.md && git commit -qm 'An idea' && git switch -q main
echo stashed >> src/b.txt && git stash -qm 'For later'
echo readme > README && git add README && git commit -qm Second
echo unsaved >> src/a.txt
echo notes > notes.txt; echo log > old.log; echo TOKEN=dummy-value > .env
touch node_modules/.package-lock.json node_modules/left/index.js
`

func newProject(t *testing.T) project {
	testenv.Need(t, "git")
	p := project{servertest.Start(t, servertest.Options{Sandbox: "on"}), t}
	if p.Call("run_shell", servertest.Args{"command": "true"}).Field("sandboxed") != "true" {
		testenv.Missing(t, "the sandbox")
	}
	p.asUser(usersWork)
	return p
}

func (p project) asUser(script string) {
	p.t.Helper()
	shell := exec.CommandContext(p.t.Context(), "sh", "-ec", script)
	shell.Dir = p.Workspace
	shell.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	if output, err := shell.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, output)
	}
}

// runs runs a command that must need no pop-up.
func (p project) runs(command string) {
	p.t.Helper()
	p.OK("run_shell", servertest.Args{"command": command})
}

// asks gives the lines of a command's pop-up, with paths from the workspace, and answers it.
func (p project) asks(command string, answer control.Choice) string {
	p.t.Helper()
	p.Fails(fault.ApprovalPending, "run_shell", servertest.Args{"command": command})
	asked := p.Answer(answer)
	p.Call("approval_wait", servertest.Args{"approval_id": asked.ID})
	return p.relative(asked.Preview.Files)
}

func (p project) relative(lines []string) string {
	return strings.ReplaceAll(strings.Join(lines, "; "), p.Workspace+"/", "")
}

func (p project) notices() []control.Notice {
	p.t.Helper()
	notices, err := p.Operator.Notices(p.t.Context())
	testenv.Must(p.t, err)
	return notices
}

// wantNoticed checks the files of all the notices.
func (p project) wantNoticed(want string) {
	p.t.Helper()
	var lines []string
	for _, notice := range p.notices() {
		for _, command := range notice.Commands {
			lines = slices.Concat(lines, command.Lines())
		}
	}
	if got := p.relative(lines); got != want {
		p.t.Errorf("the notices name %q, want %q", got, want)
	}
}
