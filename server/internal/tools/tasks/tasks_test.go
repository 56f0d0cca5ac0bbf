package tasks_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func writing(path string) args { return args{"path": path, "content": "x"} }

// withTwoWorkspaces has Outside as its second one.
func withTwoWorkspaces(t *testing.T) fixture {
	f := fixture{servertest.Start(t, servertest.Options{Mode: control.ModeTrust}), t}
	_, err := f.Operator.AddWorkspace(t.Context(), control.Workspace{Path: f.Outside})
	f.must(err)
	return f
}

func TestEachClientAndWorkspaceHasATaskOfItsOwn(t *testing.T) {
	f := withTwoWorkspaces(t)
	f.OK("write_file", writing(f.Path("a")))
	f.OK("write_file", writing(f.Outside+"/b"))
	f.NewClient(control.Token{Name: "other"}).OK("write_file", writing(f.Path("c")))
	f.Reopen(nil)
	f.OK("write_file", writing(f.Path("d")))
	f.wantIn(f.Fails(fault.InvalidArgument, "rewind_task", nil).Head, "several open")
	f.Fails(fault.InvalidArgument, "begin_task", args{"title": "Where?"})
	f.OK("begin_task", args{"title": "Next", "folders": []string{f.Outside}})
	f.OK("write_file", writing(f.Outside+"/e"))

	tasks, err := f.Operator.Tasks(t.Context(), 10)
	f.must(err)
	var got []string
	for _, task := range tasks {
		got = append(got, fmt.Sprint(task.Client, " ", task.Title, " ", task.Size(), " ", task.Open))
	}
	want := "agent Next 1 file true|agent Work on a 2 files true|" +
		"other Work on c 1 file true|agent Work on b 1 file false"
	if strings.Join(got, "|") != want {
		t.Errorf("the tasks are %q", got)
	}
}

func TestUndoSinceKeepsToAWorkspace(t *testing.T) {
	f := withTwoWorkspaces(t)
	f.OK("write_file", writing(f.Path("here")))
	f.OK("write_file", writing(f.Outside+"/there"))
	request := control.UndoRequest{Since: time.Now().Add(-time.Minute), Workspace: f.Outside}
	undone, err := f.Operator.Undo(t.Context(), request)
	f.must(err)
	f.Fails(fault.NotFound, "read_file", args{"path": f.Outside + "/there"})
	if len(undone) != 1 || f.Read("here") != "x" {
		t.Errorf("it undid %+v", undone)
	}
}

func TestOneChangedFileDoesNotBlockTheUndoOfABatch(t *testing.T) {
	f := fixture{servertest.Start(t, servertest.Options{Mode: control.ModeTrust}), t}
	var calls []args
	for i := range 150 {
		edit := args{"path": f.Write(fmt.Sprint(i), "old"), "old": "old", "new": "new"}
		calls = append(calls, args{"name": "replace_exact", "args": edit})
	}
	undoing := args{"operation_id": f.OK("batch", args{"calls": calls}).Field("operation_id")}
	f.Write("7", "mine")
	f.wantIn(f.OK("undo_operation", undoing).Head, `"count":149`, "later work conflicts")
	f.Fails(fault.Conflict, "undo_operation", undoing)
	f.Write("7", "new")
	f.OK("undo_operation", undoing)
	if got := f.Read("0") + f.Read("7") + f.Read("149"); got != "oldoldold" {
		t.Errorf("the files hold %q", got)
	}
}

func TestWhatChangedDuringAJobIsOfferedButLeft(t *testing.T) {
	f := startInRepository(t)
	building := "echo built >out; until test -e " + f.Outside + "/go; do sleep 0.02; done"
	job := f.OK("submit_job", args{"command": building})
	testenv.Eventually(t, "the job has written", func() bool { return f.user("cat out || true") == "built" })
	f.wantIn(strings.Join(f.rewind(control.RewindRequest{DryRun: true}).Notes, ""), "is still running")
	f.user(`echo mine >>b.txt; echo again >>out; git tag mine`)
	f.OK("replace_exact", args{"path": "a.txt", "old": "1", "new": "one"})
	f.user(`touch ` + f.Outside + `/go`)
	f.OK("job_wait", args{"job_id": job.Field("job_id")})

	var offered []string
	for _, file := range f.rewind(control.RewindRequest{DryRun: true}).Files {
		offered = append(offered, strings.TrimPrefix(file.Path, f.Workspace)+":"+string(file.Left))
	}
	if got := strings.Join(offered, " "); got != "/a.txt: /b.txt:unsure /out:unsure /.git:unsure" {
		t.Errorf("it offers %s", got)
	}
	f.wantIn(f.OK("rewind_task", nil).Head, "during a job", f.Path("b.txt"))
	f.OK("rewind_task", args{"paths": []string{"out"}})
	f.wantOutput(`git status --porcelain; git tag`, "M b.txt\nmine")
}

func TestAJobDoesNotClaimWhatCommandsDidBesideIt(t *testing.T) {
	f := startInRepository(t)
	before := f.state()
	job := f.OK("submit_job", args{"command": "sleep 600"})
	f.agent(`echo x >>a.txt; git commit -qam agent`)
	f.OK("cancel_job", args{"job_id": job.Field("job_id")})
	f.OK("job_wait", args{"job_id": job.Field("job_id")})
	f.OK("rewind_task", nil)
	f.wantState(before)
}

func TestAnAgentsDiffLeavesOutWhatReadingWouldAskFor(t *testing.T) {
	f := startInRepository(t)
	key := "-----BEGIN OPENSSH PRIVATE KEY-----\n" + strings.Repeat("ZHVtbXkga2V5IGZvciB0ZXN0cw", 3) +
		"\n-----END OPENSSH PRIVATE KEY-----\n"
	f.Write("notes.txt", key)
	f.Write(".env", "TOKEN=dummy-one\n")
	f.Write("prod.env", "TOKEN=dummy-two\n")
	f.agent(`rm notes.txt; echo MORE=1 >>.env; mv prod.env plain; echo x >>b.txt`)
	f.agent(`echo more >>plain`)
	_, err := f.Operator.SetMode(t.Context(), control.ModeAuto)
	f.must(err)

	reply := f.OK("task_changes", nil)
	f.wantIn(reply.Head+reply.Text, `"withheld":3`, "+x")
	testenv.WantNotIn(t, reply.Head+reply.Text, "dummy", "ZHVtbXk")
	preview := f.Call("rewind_task", args{"dry_run": true})
	testenv.WantNotIn(t, preview.Head+preview.Text, "dummy", "ZHVtbXk")

	f.Fails(fault.ApprovalPending, "task_changes", args{"path": ".env"})
	for range 2 {
		if open, _ := f.Operator.Approvals(t.Context()); len(open) > 0 {
			f.Answer(control.AllowOnce)
		}
	}
	f.wantIn(f.OK("task_changes", args{"path": ".env"}).Text, "+MORE=1")
}

func TestTheDiffLeavesOutWhatTheUserChangedInBetween(t *testing.T) {
	f := startInRepository(t)
	f.OK("replace_exact", args{"path": "a.txt", "old": "1", "new": "one"})
	f.user(`sed -i s/5/mine/ a.txt`)
	f.agent(`sed -i s/9/nine/ a.txt`)
	diff, err := f.Operator.TaskDiff(t.Context(), f.latest().ID)
	f.must(err)
	f.wantIn(diff.Text, "+one", "+nine")
	testenv.WantNotIn(t, diff.Text, "+mine")
	f.OK("rewind_task", nil)
	f.wantOutput(`git diff -U0 | grep '^[-+][^-+]'`, "-5\n+mine")
}

func TestARewindThatWasShownRunsOnlyAsShown(t *testing.T) {
	f := fixture{servertest.Start(t, servertest.Options{}), t}
	f.OK("write_file", writing("a"))
	shown := f.rewind(control.RewindRequest{DryRun: true})
	f.OK("write_file", writing("b"))
	_, err := f.Operator.RewindTask(t.Context(), f.latest().ID, control.RewindRequest{Seen: shown.Fingerprint})
	if fault.CodeOf(err) != fault.StaleFile || f.Read("a")+f.Read("b") != "xx" {
		t.Errorf("it gave %v", err)
	}
	f.rewind(control.RewindRequest{Seen: f.rewind(control.RewindRequest{DryRun: true}).Fingerprint})
	if review := f.latest(); !review.Rewound || review.CanRewind {
		t.Errorf("afterwards it is %+v", review.Task)
	}
}

func TestARewindThatChangesNothingLeavesTheEarlierOneUndoable(t *testing.T) {
	f := fixture{servertest.Start(t, servertest.Options{Mode: control.ModeTrust}), t}
	f.OK("write_file", writing("a"))
	first := f.OK("rewind_task", nil)
	f.wantIn(f.OK("rewind_task", nil).Head, "already as before")
	f.OK("undo_operation", args{"operation_id": first.Field("operation_id")})
	if review := f.latest(); f.Read("a") != "x" || !review.CanRewind {
		t.Errorf("afterwards it is %+v", review.Task)
	}
}

func TestWhatChangesOutsideATasksFoldersDuringACommandIsLeft(t *testing.T) {
	f := start(t)
	f.Write("shop/a", "old")
	f.OK("write_file", writing("earlier"))
	f.OK("begin_task", args{"title": "Shop", "folders": []string{"shop"}})
	f.agent(`echo new >shop/a; echo mine >essay; sleep 2.1`) // it stands in for the user too
	rewind := f.rewind(control.RewindRequest{})
	f.wantIn(fmt.Sprint(rewind.Summary, rewind.Notes, rewind.Files), `"Shop"`, "seems part of other work",
		"may be your own work: "+f.Path("shop/a")+".")
	f.wantOutput(`cat shop/a essay earlier`, "oldmine\nx")
}

func TestWhatAnotherTasksCommandRecordedIsLeft(t *testing.T) {
	f := start(t)
	done := make(chan servertest.Reply)
	slow := "echo slow >slow; until test -e " + f.Outside + "/go; do sleep 0.02; done"
	go func() {
		reply, _ := f.Try(t.Context(), "run_shell", args{"command": slow})
		done <- reply
	}()
	testenv.Eventually(t, "the slow command runs", func() bool { return f.user("cat slow || true") == "slow" })
	f.NewClient(control.Token{Name: "other"}).OK("run_shell", args{"command": "echo theirs >theirs"})
	f.user("touch " + f.Outside + "/go")
	<-done
	f.wantIn(f.OK("rewind_task", nil).Head, "seems part of other work")
	f.wantOutput(`ls`, "theirs")
}

func TestAnEmptyFolderThatWasMovedAndRemovedIsNoFile(t *testing.T) {
	f := fixture{servertest.Start(t, servertest.Options{Mode: control.ModeTrust}), t}
	f.OK("create_directory", args{"path": "a"})
	f.OK("move_file", args{"source": "a", "destination": "b"})
	f.OK("delete_file", args{"path": "b"})
	if files := f.latest().Files; len(files) > 0 {
		t.Errorf("the task shows %+v", files)
	}
}

func TestAWorkflowIsATaskByItself(t *testing.T) {
	f := fixture{servertest.Start(t, servertest.Options{Mode: control.ModeTrust}), t}
	f.OK("write_file", writing("own"))
	started := f.OK("workflow_start", args{"definition": args{"name": "Tidy", "steps": []args{
		{"name": "one", "tool": "write_file", "args": writing("made")},
	}}})
	f.OK("workflow_execute", args{"workflow_id": started.Field("workflow_id")})
	tasks, err := f.Operator.Tasks(t.Context(), 10)
	f.must(err)
	var got []string
	for _, task := range tasks {
		got = append(got, task.Title+" "+task.Size())
	}
	slices.Sort(got)
	if strings.Join(got, "|") != "Tidy 1 file|Work on own 1 file" {
		t.Errorf("the tasks are %q", got)
	}
}
