package shell_test

import (
	"os"
	"path/filepath"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

// hidden runs a command so that no plan can see what it is.
func hidden(command string) string { return "echo '" + command + "' | sh" }

func TestAHiddenDeletionRaisesOneNoticeWhoseUndoPutsBackOnlyThoseFiles(t *testing.T) {
	p := newProject(t)
	p.runs(`echo x > own.txt`)
	p.runs(hidden(`rm -r docs own.txt node_modules; echo edited >> README`))
	job := p.OK("submit_job", servertest.Args{"command": hidden(`rm notes.txt`)})
	p.OK("job_wait", servertest.Args{"job_id": job.Field("job_id")})
	p.wantNoticed("docs/guide.md; notes.txt")

	p.Reopen(nil)
	notices := p.notices()
	if len(notices) != 1 || notices[0].Client != "agent" || notices[0].Count != 2 {
		t.Fatalf("after a restart the notices are %+v", notices)
	}
	testenv.WantIn(t, notices[0].Commands[1].Command, "rm notes.txt")
	status, err := p.Operator.Status(t.Context())
	if err != nil || status.Notices != 1 {
		t.Errorf("the status counts %d notices (%v)", status.Notices, err)
	}

	_, err = p.Operator.UndoNotice(t.Context(), notices[0].ID)
	testenv.Must(t, err)
	got := p.Read("docs/guide.md") + p.Read("notes.txt") + p.Read("README")
	if got != "guide\nnotes\nreadme\nedited\n" {
		t.Errorf("after the undo the files hold %q", got)
	}
	p.wantNoticed("")
	if got := p.asks(`rm notes.txt`, control.Deny); got != "delete notes.txt" {
		t.Errorf("a file that was put back counts as the task's: %q", got)
	}
}

func TestDismissingANoticeCoversOnlyWhatWasShown(t *testing.T) {
	p := newProject(t)
	p.runs(hidden(`rm notes.txt`))
	shown := p.notices()[0]
	p.runs(hidden(`rm README`))
	testenv.Must(t, p.Operator.DismissNotice(t.Context(), shown.ID))
	p.wantNoticed("README")
	if err := p.Operator.DismissNotice(t.Context(), shown.ID); fault.CodeOf(err) != fault.NotFound {
		t.Errorf("dismissing it again gives %v", err)
	}

	p.Write("README", "the user's new one")
	p.wantNoticed("")
}

func TestWhatIsMovedOrKeptByGitRaisesNoNotice(t *testing.T) {
	p := newProject(t)
	p.asUser(`rm .env`)
	for _, command := range []string{
		`mv notes.txt docs/notes.txt`,
		`mv docs/notes.txt old.log`,
		`git switch -q idea`,
		`git switch -q main && git merge -q --no-edit idea`,
	} {
		p.runs(command)
		p.wantNoticed("")
	}
	p.Write("untracked.txt", "the user's")
	p.runs(`git stash -qu`)
	p.wantNoticed("")

	p.runs(hidden(`rm README && git commit -qam Gone`))
	p.wantNoticed("README")
}

func TestAnAllowCoversOnlyTheFilesThatItListed(t *testing.T) {
	p := newProject(t)
	p.asks(`rm -r docs; `+hidden(`rm notes.txt`), control.AllowOnce)
	p.wantNoticed("notes.txt")
}

func TestEachCommandOfABatchIsNoticedByItself(t *testing.T) {
	p := newProject(t)
	var calls []servertest.Args
	for _, command := range []string{hidden(`rm notes.txt`), hidden(`rm README`), `touch new.txt`} {
		calls = append(calls, servertest.Args{"name": "run_shell", "args": servertest.Args{"command": command}})
	}
	p.OK("batch", servertest.Args{"calls": calls})
	p.wantNoticed("notes.txt; README")
}

func TestAGrantedFolderIsGuardedAsAWorkspaceIs(t *testing.T) {
	p := newProject(t)
	older := filepath.Join(p.Outside, "older.txt")
	testenv.Must(t, os.WriteFile(older, []byte("the user's"), 0o600))
	p.Fails(fault.ApprovalPending, "write_file", servertest.Args{"path": p.Outside + "/new.txt", "content": "x"})
	p.Answer(control.AllowAlways)

	if got := p.asks("rm "+older, control.Deny); got != "delete "+older {
		t.Errorf("the pop-up lists %q", got)
	}
	p.runs(hidden("rm " + older))
	p.wantNoticed(older)
}
