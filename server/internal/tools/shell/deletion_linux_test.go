package shell_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

var shortHash = regexp.MustCompile(` [0-9a-f]{7,}:`)

func TestAPlainDeletionOfTheUsersWorkAsks(t *testing.T) {
	p := newProject(t)
	const unsaved = "discard the changes to src/a.txt"
	for command, want := range map[string]string{
		`rm notes.txt missing.txt notes.txt`: "delete notes.txt",
		`cd src && rm -f *.txt`:              "delete src/a.txt; delete src/b.txt",
		`rm -rf docs node_modules`:           "delete docs/; delete docs/guide.md",
		`rmdir empty src`:                    "delete empty/",
		`rm -rf .git`:                        "delete .git/",
		`find . -name '*.log' -delete`:       "delete old.log",
		`git -C src rm b.txt`:                "delete src/b.txt",
		`git clean -f`:                       "delete .env; delete notes.txt",
		`git clean -fdX`:                     "delete old.log",
		`git reset --hard`:                   unsaved,
		`git reset --hard HEAD~1`:            unsaved + "; drop the commit: Second",
		`git checkout -- .`:                  unsaved,
		`git checkout src`:                   unsaved,
		`cd docs && git restore ../src`:      unsaved,
		`git checkout -f idea`:               unsaved,
		`git branch -D idea merged`:          "drop the branch idea with its commit: An idea",
		`git stash drop`:                     "drop the stash: On main: For later",
		`git stash clear`:                    "drop the stash: On main: For later",
	} {
		if got := shortHash.ReplaceAllString(p.asks(command, control.Deny), ":"); got != want {
			t.Errorf("%s lists %q, want %q", command, got, want)
		}
	}
	p.Fails(fault.ApprovalPending, "run_process", servertest.Args{"executable": "rm", "args": []string{"notes.txt"}})
	p.Fails(fault.ApprovalPending, "submit_job", servertest.Args{"command": "rm README"})
	testenv.WantIn(t, p.Read("notes.txt")+p.Read("README")+p.Read("src/a.txt"), "notes", "readme", "unsaved")
}

func TestADeletionThatLosesNothingRunsUnasked(t *testing.T) {
	p := newProject(t)
	for _, command := range []string{
		`rm -f missing.txt *.tmp`,
		`mkdir -p /tmp/scratch && rm -rf /tmp/scratch`,
		`echo x > new.txt && rm new.txt`,
		`rm node_modules/left/index.js`,
		`rm -rf node_modules`,
		`git clean -n`,
		`git clean -fd src`,
		`git checkout -- docs && git checkout main`,
		`git branch -D merged`,
		`echo 'rm notes.txt'`,
	} {
		p.runs(command)
	}
	p.wantNoticed("")
}

func TestATaskDeletesItsOwnWorkUnasked(t *testing.T) {
	p := newProject(t)
	p.OK("write_file", servertest.Args{"path": "draft.txt", "content": "x"})
	p.runs(`mkdir -p out/empty && echo x > out/app.js && echo x > src/new.txt && mv notes.txt moved.txt`)
	p.runs(`rm -r draft.txt out`)
	if got := p.asks(`rm moved.txt src/new.txt`, control.Deny); got != "delete moved.txt" {
		t.Errorf("of a moved file and a new one, it lists %q", got)
	}

	p.runs(`echo tried >> src/b.txt && echo tried >> src/a.txt`)
	p.runs(`git restore src/b.txt`)
	if got := p.asks(`git restore src/a.txt`, control.Deny); got != "discard the changes to src/a.txt" {
		t.Errorf("of a file that the user had changed too, it lists %q", got)
	}

	p.runs(`git switch -qc trial && git commit -qm Trial --allow-empty && git switch -q main`)
	p.runs(`git branch -D trial`)
	p.runs(`echo tried >> README && git stash push -q README`)
	p.runs(`git stash drop`)
	p.runs(`git init -q scratch`)
	p.runs(`rm -rf scratch`)
	p.wantNoticed("")

	p.OK("begin_task", servertest.Args{"title": "The next one"})
	if got := p.asks(`rm src/new.txt`, control.Deny); got != "delete src/new.txt" {
		t.Errorf("of an earlier task's file, it lists %q", got)
	}
}

func TestDeleteFileAndCommandsShareTheirGrants(t *testing.T) {
	p := newProject(t)
	p.asks(`rm src/a.txt`, control.AllowAlways)
	p.OK("delete_file", servertest.Args{"path": "src/b.txt"})
	p.Write("src/c.txt", "c")
	p.Write("src/d.txt", "d")
	p.runs(`rm src/c.txt`)
	p.runs(`rm "$(cat /dev/null)src/d.txt"`)
	p.asks(`rm README`, control.AllowOnce)
	if _, err := os.Stat(p.Path("README")); err == nil {
		t.Error("the command did not run once it was allowed")
	}
	p.wantNoticed("")
}

func TestAPlanOfADeletionGivesNothingAway(t *testing.T) {
	p := newProject(t)
	dryRun := func(command string) string {
		reply := p.Call("run_shell", servertest.Args{"command": command, "dry_run": true})
		return reply.Head + reply.Text
	}
	testenv.WantIn(t, dryRun(`rm -r docs`), "guide.md", `"decision":"ask"`)
	p.Write("docs/id_rsa", "dummy")
	testenv.WantNotIn(t, dryRun(`rm -r docs`), "id_rsa")

	// Whether a file is there, or what a wildcard matches, is not for a client that may not look.
	elsewhere, err := os.MkdirTemp("/var/tmp", "deskhand") //nolint:usetesting // a sandbox has a /tmp of its own
	testenv.Must(t, err)
	t.Cleanup(func() { os.RemoveAll(elsewhere) })
	file := filepath.Join(elsewhere, "private.txt")
	testenv.Must(t, os.WriteFile(file, nil, 0o600))
	for _, path := range []string{file, file + "-missing", elsewhere + "/*"} {
		if got := p.asks("rm -f "+path, control.Deny); got != "delete "+path {
			t.Errorf("for %s it lists %q", path, got)
		}
	}
}
