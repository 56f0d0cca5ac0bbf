package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
)

func TestStageGivesTheIndexThatGitAddGives(t *testing.T) {
	f := start(t, "")
	f.commit("first", ".gitignore", ".venv/\n", "gone.txt", "x\n", "src/a.txt", "a\n")
	f.Write(".venv/lib/site.py", "ignored")
	f.Write("src/new.txt", "new\n")
	testenv.Must(t, os.Remove(f.Path("gone.txt")))
	f.git("add", ".")
	index := f.git("ls-files", "--stage")
	f.OK("git_stage", args{"paths": []string{"."}, "unstage": true})
	want(t, "what is staged", f.git("diff", "--cached"), "")
	want(t, "the reply", f.OK("git_stage", args{"paths": []string{"."}}).Text, "D gone.txt +0 -1\nA src/new.txt +1 -0")
	want(t, "the index", f.git("ls-files", "--stage"), index)
	wantIn(t, f.Fails(fault.CommandFailed, "git_stage", args{"paths": []string{".venv"}}).Head, "ignored")
	f.Fails(fault.CommandFailed, "git_stage", args{"paths": []string{"missing"}})
}

func TestCommitHonoursHooksAndSigning(t *testing.T) {
	needUnix(t)
	f := start(t, "")
	f.Fails(fault.Conflict, "git_commit", args{"message": "nothing"})
	f.Write("a.txt", "a\n")
	f.OK("git_stage", args{"paths": []string{"a.txt"}})
	const message = "--amend $(x) \"é\"\n\n# not a comment"
	wantIn(t, f.OK("git_commit", args{"message": message}).Head, `"hash":"`+f.hash("HEAD"), `"branch":"main"`,
		`"operation_id"`)
	want(t, "the message", f.git("log", "--format=%B"), message)

	f.Write("a.txt", "b\n")
	f.git("add", ".")
	f.git("config", "core.hooksPath", "my hooks")
	hook := f.script("my hooks/pre-commit", "echo lint found a fault >&2; exit 1")
	asked, reply := f.allowed(control.AllowAlways, "git_commit", args{"message": "second"})
	wantIn(t, asked.Preview.Diff+asked.Preview.Command, "-a\n+b", hook)
	if reply.Code() != fault.CommandFailed || !strings.Contains(reply.Text, "lint found a fault") ||
		f.git("rev-list", "--count", "HEAD") != "1\n" {
		t.Fatalf("the hook's refusal gave %s\n%s", reply.Head, reply.Text)
	}

	f.script("my hooks/pre-commit", "echo all is well")
	key := filepath.Join(f.Outside, "key")
	testenv.Must(t, exec.Command(testenv.Need(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key).Run())
	for name, value := range map[string]string{"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "true"} {
		f.git("config", name, value)
	}
	wantIn(t, f.OK("git_commit", args{"message": "second"}).Text, "all is well")
	wantIn(t, f.git("cat-file", "commit", "HEAD"), "BEGIN SSH SIGNATURE")
}

func TestWhatWasShownIsWhatIsCommitted(t *testing.T) {
	f := start(t, control.ModeAsk)
	f.commit("first", "a.txt", "a\n")
	f.Write("a.txt", "shown\n")
	f.git("add", ".")
	f.Fails(fault.ApprovalPending, "git_commit", args{"message": "m"})
	f.Write(".env", "not in the diff\n")
	f.git("add", ".")
	f.Answer(control.AllowOnce)
	f.Fails(fault.StaleFile, "git_commit", args{"message": "m"})
	f.Fails(fault.ApprovalPending, "git_commit", args{"message": "m"})
	f.git("update-index", "--chmod=+x", "a.txt")
	f.Answer(control.AllowOnce)
	f.Fails(fault.StaleFile, "git_commit", args{"message": "m"})

	f.git("config", "diff.ignoreSubmodules", "all")
	f.git("update-index", "--add", "--cacheinfo", "160000,"+f.hash("HEAD")+",library")
	f.Fails(fault.ApprovalPending, "git_commit", args{"message": "m"})
	wantIn(t, f.Answer(control.AllowOnce).Preview.Diff, "+Subproject commit")

	_, err := f.Operator.SetMode(t.Context(), control.ModeTrust)
	testenv.Must(t, err)
	reference := filepath.Join(f.Outside, "reference")
	f.git("clone", "--quiet", ".", reference)
	_, err = f.Operator.AddWorkspace(t.Context(), control.Workspace{Path: reference, ReadOnly: true})
	testenv.Must(t, err)
	f.Fails(fault.Denied, "git_create_branch", args{"path": reference, "name": "x"})
}

func TestACommitIsNotSentToAnotherRepository(t *testing.T) {
	f := start(t, "")
	f.Write("a.txt", "a\n")
	f.git("add", ".")
	t.Setenv("GIT_DIR", f.Outside)
	wantIn(t, f.Fails(fault.Unavailable, "git_commit", args{"message": "m"}).Head, "GIT_DIR")
}

func TestConflictsAreShownAndResolved(t *testing.T) {
	f := start(t, "")
	f.commit("first", "a b.txt", "top\nbase\n", "gone.txt", "x\n")
	wantIn(t, f.OK("git_create_branch", args{"name": "fix/é", "switch": true}).Head, `"current":true`)
	f.commit("theirs", "a b.txt", "top\ntheirs\n", "gone.txt", "y\n")
	f.git("switch", "--quiet", "main")
	f.git("rm", "--quiet", "gone.txt")
	f.commit("ours", "a b.txt", "top\nours\n")
	if _, err := f.try("merge", "fix/é"); err == nil {
		t.Fatal("the merge has no conflict")
	}
	f.wantAgreement()
	conflicts := f.OK("git_conflicts", nil)
	wantIn(t, conflicts.Head, `"operation":"merge"`, `{"path":"a b.txt","kind":"both_modified","lines":[2]}`,
		`{"path":"gone.txt","kind":"deleted_by_us"}`)
	want(t, "the conflict", conflicts.Text, "a b.txt:2\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> fix/é")
	f.Fails(fault.Conflict, "git_commit", args{"message": "merge"})
	f.Fails(fault.Conflict, "git_restore_file", args{"paths": []string{"a b.txt"}})
	f.OK("git_restore_file", args{"paths": []string{"a b.txt"}, "source": "MERGE_HEAD"})
	f.OK("git_stage", args{"paths": []string{"."}})
	f.OK("git_commit", args{"message": "merge"})
	want(t, "the merge", f.git("show", "HEAD:a b.txt")+f.git("rev-list", "--count", "HEAD"), "top\ntheirs\n4")

	f.Fails(fault.AlreadyExists, "git_create_branch", args{"name": "main"})
	f.Fails(fault.InvalidArgument, "git_create_branch", args{"name": "old", "base": "HEAD~", "switch": true})
	for _, name := range []string{"-D", "a..b", "@{-1}", "HEAD"} {
		f.Fails(fault.InvalidArgument, "git_create_branch", args{"name": name})
	}
	f.OK("git_create_branch", args{"name": "old", "base": "HEAD~"})
	want(t, "the new branch", f.hash("old"), f.hash("HEAD~"))
}

func TestRestoreIsAsGitsAndCanBeUndone(t *testing.T) {
	needUnix(t)
	f := start(t, control.ModeTrust)
	f.script("run.sh", "true")
	testenv.Must(t, os.Symlink("run.sh", f.Path("link")))
	f.commit("first", ".gitattributes", "*.bat eol=crlf\n", "a.bat", "one\r\n", "folder/-x", "x\n")
	f.Write("a.bat", "my work\r\n")
	f.Write("added.txt", "new\n")
	f.Write("untracked.txt", "stays\n")
	f.git("add", "added.txt")
	for _, err := range []error{
		os.Chmod(f.Path("run.sh"), 0o644), os.Remove(f.Path("link")), os.RemoveAll(f.Path("folder")),
	} {
		testenv.Must(t, err)
	}
	f.Write("link", "a file now\n")
	before := f.git("status", "--short")

	restored := f.OK("git_restore_file", args{"paths": []string{"."}, "source": "HEAD"})
	want(t, "the status", f.git("status", "--short"), "AD added.txt\n?? untracked.txt")
	want(t, "the file", f.Read("a.bat"), "one\r\n")
	f.OK("undo_operation", args{"operation_id": restored.Field("operation_id")})
	want(t, "the status after undo", f.git("status", "--short"), before)
	want(t, "the file after undo", f.Read("a.bat"), "my work\r\n")
	testenv.Must(t, os.Remove(f.Path("a.bat")))
	f.Write("a.bat/work", "mine\n")
	f.Fails(fault.Conflict, "git_restore_file", args{"paths": []string{"a.bat"}})
	f.Fails(fault.NotFound, "git_restore_file", args{"paths": []string{"untracked.txt"}})
	f.Fails(fault.InvalidArgument, "git_restore_file", args{"paths": []string{f.Outside}})
}

func TestCommitOfAllTrackedChanges(t *testing.T) {
	f := start(t, "")
	f.commit("first", "a.txt", "a\n", ".env", "KEY=1\n")
	f.Write("a.txt", "b\n")
	f.Write("new.txt", "new\n")
	all := args{"message": "second", "all": true}
	wantIn(t, f.OK("git_commit", all).Summary, "still lists 1 change")
	want(t, "the commit", f.git("show", "--format=", "--name-only"), "a.txt")
	f.Fails(fault.Conflict, "git_commit", all)

	f.Write(".env", "KEY=2\n")
	f.Fails(fault.ApprovalPending, "git_commit", all)
	f.Write(".env", "KEY=3\n")
	f.Answer(control.AllowOnce)
	f.Fails(fault.StaleFile, "git_commit", all)
}
