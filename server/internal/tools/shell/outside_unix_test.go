//go:build unix

package shell_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// gitProject is a repository with a Makefile, an ignored secret and a remote.
func gitProject(t *testing.T) *servertest.Fixture {
	testenv.Need(t, "make")
	f := servertest.Start(t, servertest.Options{})
	f.Write("Makefile", "test:\n\t@echo passed\ninstall dev:\n\t@echo $@\n")
	f.Write(".gitignore", ".env\n")
	f.Write(".env", "TOKEN=dummy\n")
	f.Write("a.txt", "a\n")
	f.Write("src/b.txt", "b\n")
	setUp := exec.Command("sh", "-ec", `git init -qb main; git config user.name a; git config user.email a@example.com
		git config commit.gpgSign false; git add .; git commit -qm first
		git init -q --bare "$0/remote"; git remote add origin "$0/remote"`, f.Outside)
	setUp.Dir = f.Workspace
	testenv.Need(t, "git")
	testenv.Must(t, setUp.Run())
	return f
}

// runAlways runs a command, answering Always allow if it asks, and says whether it did.
func runAlways(f *servertest.Fixture, command string) (asked bool) {
	call := args{"command": command}
	if f.Call("run_shell", call).Code() != fault.ApprovalPending {
		return false
	}
	f.Answer(control.AllowAlways)
	f.OK("run_shell", call)
	return true
}

func wantAsked(f *servertest.Fixture, command string) control.Approval {
	f.Fails(fault.ApprovalPending, "run_shell", args{"command": command})
	return f.Answer(control.Deny)
}

func TestAGrantCoversNoMoreThanTheUserSaw(t *testing.T) {
	f := gitProject(t)
	key := filepath.Join(f.Outside, ".ssh", "id_ed25519")
	testenv.Must(t, os.Mkdir(filepath.Dir(key), 0o700))
	testenv.Must(t, os.WriteFile(key, []byte("dummy"), 0o600))
	t.Setenv("HOME", f.Outside)
	for _, c := range [][2]string{
		{"make test | tail -5", "tail .env"},
		{"make test | tail -5", "make test | tail .env"},
		{"make test", "make test -f a.txt"},
		{"make test", "make install"},
		{"cat a.txt", "cat ~/.ssh/id_ed25519"},
		{"git diff", "git diff /dev/null " + key},
		{"sort a.txt", "sort -o ~/f a.txt"},
		{"git branch", "git branch -D main"},
		{"git clean -n", "git clean -fdx"},
		{"git push --dry-run origin main", "git push --force origin main"},
		{"git checkout -b x", "git checkout -- ."},
		{"git add a.txt", "git add -f .env"},
	} {
		runAlways(f, c[0])
		if runAlways(f, c[0]) {
			t.Errorf("%s asked again", c[0])
		}
		wantAsked(f, c[1])
	}
	f.OK("run_shell", args{"command": "cd src && cd .. && CI=1 make test -s 2>&1 | grep -c passed"})
	f.OK("run_process", args{"executable": "make", "args": []string{"test"}, "env": args{"CI": "1"}})
}

func TestOneGrantLetsListingsNameSecretsButNotReadThem(t *testing.T) {
	f := gitProject(t)
	if reply := f.Call("run_shell", args{"command": "ls -la"}); strings.Contains(reply.Head, ".env") {
		t.Errorf("the name is shown before the answer: %s", reply.Head)
	}
	f.Answer(control.AllowAlways)
	f.OK("run_shell", args{"command": "ls -la"})
	wantText(t, f.OK("run_shell", args{"command": "cd src && find .. -name '.e*'"}), "../.env\n")
	wantAsked(f, "cat .env")
	wantAsked(f, "grep -r TOKEN .")
}

func TestAnAllowIsBoundToTheScript(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	for _, command := range []string{"bash check.sh", "./check.sh"} {
		call := args{"command": command}
		testenv.Must(t, os.Chmod(f.Write("check.sh", "echo shown\n"), 0o755))
		f.Fails(fault.ApprovalPending, "run_shell", call)
		f.Write("check.sh", "echo swapped\n")
		f.Answer(control.AllowOnce)
		f.Fails(fault.StaleFile, "run_shell", call)

		runAlways(f, command)
		f.OK("run_shell", call)
		f.Write("check.sh", "echo swapped again\n")
		wantAsked(f, command)
	}
}

func TestABatchCannotSwapWhatWasJudged(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	batch := func(tool string, change args, command string) args {
		return args{"calls": []args{
			{"name": tool, "args": change}, {"name": "run_shell", "args": args{"command": command}},
		}}
	}
	testenv.Must(t, os.Chmod(f.Write("check.sh", "echo shown\n"), 0o755))
	for _, command := range []string{"bash check.sh", "./check.sh"} {
		runAlways(f, command)
		rewrite := args{"path": "check.sh", "content": "echo swapped for " + command, "mode": "overwrite"}
		f.Fails(fault.StaleFile, "batch", batch("write_file", rewrite, command))
	}

	testenv.Must(t, os.WriteFile(filepath.Join(f.Outside, "private"), nil, 0o600))
	f.Write("old/a.txt", "a\n")
	testenv.Must(t, os.Symlink(filepath.Join(f.Outside, "private"), f.Path("old/link")))
	f.Fails(fault.StaleFile, "batch", batch("move_file", args{"source": "old", "destination": "new"}, "cat new/link"))
	f.OK("batch", batch("write_file", args{"path": "fresh", "content": "x"}, "cat fresh"))

	// What the user is shown as one may write a script and run it.
	both := batch("write_file", args{"path": "new.sh", "content": "true"}, "bash new.sh")
	f.Fails(fault.ApprovalPending, "batch", both)
	f.Answer(control.AllowOnce)
	f.OK("batch", both)
}

func TestALeadingCdChoosesTheWorkspace(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	f.Write("sub/here", "")
	_, err := f.Operator.AddWorkspace(t.Context(), control.Workspace{Path: f.Outside})
	testenv.Must(t, err)
	wantText(t, f.OK("run_shell", args{"command": "cd " + f.Path("sub") + " && ls"}), "here\n")
	f.Fails(fault.InvalidArgument, "run_shell", args{"command": "cd sub && ls"})

	// The checkpoint is of the workspace that it goes to, also where the rest is not understood.
	call := args{"command": "cd '" + f.Path("sub") + "' && rm $(ls)", "cwd": f.Outside}
	f.Fails(fault.ApprovalPending, "run_shell", call)
	f.Answer(control.AllowOnce)
	if reply := f.OK("run_shell", call); !strings.Contains(reply.Head, "here") {
		t.Errorf("the deletion went unseen: %s", reply.Head)
	}
}

func TestThePopUpSaysWhatIsAtStake(t *testing.T) {
	f := servertest.Start(t, servertest.Options{})
	notes := wantAsked(f, "rm -rf src && git push").Preview.Notes
	for _, want := range []string{"DESTROYS", "PUBLISHES", "all your rights"} {
		if !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, want) }) {
			t.Errorf("%q is not in %q", want, notes)
		}
	}
}

func TestTheSecondDayTakesNoPopUp(t *testing.T) {
	f := gitProject(t)
	for day, want := range []int{4, 0} {
		name := []string{"first", "second"}[day]
		f.Write("src/b.txt", name+"\n")
		asked := 0
		for _, command := range []string{
			"make install 2>&1 | tail -3",
			"ls src && git log --oneline -5 && grep -rn " + name + " src | head",
			"cd " + f.Workspace + " && CI=1 make test | grep -v " + name,
			"make dev",
			"git status --short; git diff",
			"git add -A && git commit -m \"$(cat <<'EOF'\nFix the " + name + " test\nEOF\n)\" && git log -1",
		} {
			if runAlways(f, command) {
				asked++
			}
		}
		if asked != want {
			t.Errorf("the %s day took %d pop-ups, want %d", name, asked, want)
		}
	}
}
