package workflows_test

import (
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/testprogram"
)

func TestRollbackFollowsTheOrderOfTheChanges(t *testing.T) {
	f := start(t, control.ModeAsk)
	f.Write("a.txt", "")
	adding := func(path, text string) args { return args{"path": path, "content": text, "mode": "append"} }
	// The one that begins first is parked, and so reaches the file last.
	id := f.begin(defining(
		step("find", "read_file", args{"path": "a.txt"}),
		step("parked", "write_file", adding("{{steps.find.data.path}}", "late\n")),
		step("wait", "read_file", args{"path": "go"}, free, args{"max_retries": 10}),
		step("listed", "write_file", adding("a.txt", "early\n")),
	))
	f.Answer(control.AllowOnce)
	f.Asked()
	f.Write("go", "")
	testenv.Eventually(t, "the listed step has run", func() bool {
		return f.reaches(id, control.WorkflowAsking).Steps[3].State == control.WorkflowCompleted
	})

	wantIn(t, shown(f.Answer(control.AllowOnce)), "+late")
	f.reaches(id, control.WorkflowCompleted)

	f.OK("workflow_rollback", args{"workflow_id": id, "wait_sec": 0})
	f.Answer(control.AllowOnce)
	f.reaches(id, control.WorkflowRolledBack)
	if f.Read("a.txt") != "" {
		t.Fatalf("the file holds %q", f.Read("a.txt"))
	}
}

func TestRollbackTakesBackWhatAScriptChanged(t *testing.T) {
	f := start(t, control.ModeTrust)
	f.config(`{"code_execution": true}`)
	f.Write("a.txt", "0")
	id := f.begin(rollingBack(defining(step("script", "code_execution", args{"code": `
		call_tool("replace_exact", {path: "a.txt", old: "0", new: "1"})
		call_tool("replace_exact", {path: "a.txt", old: "1", new: "2"})
		call_tool("write_file", {path: "b.txt", content: "b"})
		throw new Error("it went wrong")`}, args{"timeout_sec": 3600}))))
	w := f.reaches(id, control.WorkflowRolledBack)
	wantIn(t, w.Detail, "it went wrong")
	if f.Read("a.txt") != "0" || f.has("b.txt") || w.Steps[0].State != control.WorkflowRolledBack {
		t.Fatalf("a.txt holds %q after %+v", f.Read("a.txt"), w)
	}
}

func TestCancelAndRollbackEndBackgroundJobs(t *testing.T) {
	f := start(t, control.ModeTrust)
	for _, tool := range []string{"workflow_cancel", "workflow_rollback"} {
		last := step("last", "run_process", acting("append="+f.mark(tool+"-last"), "hang"))
		if tool == "workflow_rollback" {
			last = step("last", "run_process", acting("append="+f.mark(tool+"-last"), "exit=1"))
		}
		id := f.begin(defining(step("server", "submit_job", acting("pid="+f.mark(tool), "hang"),
			args{"background": true}), last))
		server := testprogram.Find(t, f.mark(tool))
		f.awaitRuns(tool+"-last", 1)
		if tool == "workflow_rollback" {
			f.reaches(id, control.WorkflowFailed)
		}
		f.OK(tool, named(id))
		if server.Alive() {
			t.Errorf("the server has outlived %s", tool)
		}
	}
}

func TestWhatWouldBeRefusedIsNotSetGoing(t *testing.T) {
	f := start(t, "")
	id := f.begin(defining(step("make", "write_file", writing("a.txt", "a")),
		step("read", "read_file", args{"path": "none"}), step("more", "write_file", writing("b.txt", "b"))))
	failed := f.reaches(id, control.WorkflowFailed)
	f.OK("workflow_status", named(id))
	_, err := f.Operator.SetMode(t.Context(), control.ModeReadonly)
	testenv.Must(t, err)
	wantIn(t, f.Fails(fault.Denied, "workflow_execute", named(id)).Head, `step \"more\" would be refused`,
		"readonly mode")
	f.Fails(fault.Denied, "workflow_rollback", named(id))
	if _, err := f.Operator.SteerWorkflow(t.Context(), id, control.ExecuteWorkflow,
		control.WorkflowOrder{}); fault.CodeOf(err) != fault.Denied {
		t.Errorf("the user was told %v", err)
	}
	if now := f.reaches(id, control.WorkflowFailed); now.Version != failed.Version {
		t.Errorf("it has moved: %+v", now)
	}
}
