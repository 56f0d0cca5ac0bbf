package workflows_test

import (
	"fmt"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
)

func TestOnePopupApprovesTheListedSteps(t *testing.T) {
	f := start(t, control.ModeAsk)
	source := rollingBack(defining(
		step("make", "write_file", writing("a.txt", "first line\n")),
		step("edit", "replace_exact", args{"path": "a.txt", "old": "first", "new": "second"}),
		step("hook", "write_file", writing(".envrc", "x\n")),
		step("drop", "delete_file", args{"path": "a.txt"}),
		step("run", "run_process", acting("append="+f.mark("run"), "await="+f.mark("go")), args{
			"verify": []args{{"field": "exit_code", "equals": "1"}},
		}),
	))
	id := f.begin(source)
	f.reaches(id, control.WorkflowAsking)
	f.Reopen(nil)
	f.reaches(id, control.WorkflowAsking)
	asked := f.Asked()
	wantIn(t, shown(asked), `Run the workflow "test"`, "+first line", `"new":"second"`, "may delete "+f.Path("a.txt"),
		"may change "+f.Path(".envrc"), "await=")
	if !asked.ExpiresAt.IsZero() || len(asked.Grants) > 0 || f.has("a.txt") {
		t.Fatalf("the request is %+v", asked)
	}
	f.Answer(control.AllowOnce)
	f.awaitRuns("run", 1)
	f.Reopen(nil) // what was allowed outlasts it
	f.release()
	f.reaches(id, control.WorkflowRolledBack)
	if f.has("a.txt") || f.has(".envrc") {
		t.Fatal("the rollback left files")
	}

	// The approval was that workflow's alone.
	f.Fails(fault.ApprovalPending, "write_file", writing("a.txt", "first line\n"))
	f.Answer(control.Deny)
	again := f.begin(source)
	testenv.Must(t, f.Operator.Answer(t.Context(), f.Asked().ID,
		control.Answer{Choice: control.Deny, Reason: "not tonight"}))
	wantIn(t, f.reaches(again, control.WorkflowCancelled).Detail, "not tonight")
	f.wantRuns("run", 1)
}

func TestAnythingElseParksIt(t *testing.T) {
	f := start(t, "")
	id := f.begin(defining(
		step("make", "write_file", writing("a.txt", "a")),
		step("drop", "delete_file", args{"path": "{{steps.make.data.path}}"},
			args{"timeout_sec": 3600, "max_retries": 3}),
	))
	for _, interrupt := range []func(){
		func() { f.Reopen(nil) },
		func() {
			_, err := f.Operator.Restart(t.Context())
			testenv.Must(t, err)
			f.Client = f.Connect(f.Secret, "")
		},
		func() {
			f.OK("workflow_pause", named(id))
			f.reaches(id, control.WorkflowPaused)
			f.wantNoQuestion()
			f.OK("workflow_execute", args{"workflow_id": id, "wait_sec": 0})
		},
	} {
		f.reaches(id, control.WorkflowAsking)
		interrupt()
	}
	f.reaches(id, control.WorkflowAsking)
	asked := f.Asked()
	wantIn(t, shown(asked), `the workflow "test"`, "Delete "+f.Path("a.txt"))
	// The agent can neither take the question over nor use its answer.
	if f.Call("approval_wait", args{"approval_id": asked.ID}).OK || !asked.ExpiresAt.IsZero() || !f.has("a.txt") {
		t.Fatalf("the request is %+v", asked)
	}
	f.Answer(control.Deny)
	w := f.reaches(id, control.WorkflowFailed)
	if w.Steps[0].Attempts != 1 || w.Steps[1].Attempts != 1 || !f.has("a.txt") {
		t.Fatalf("after a denial: %+v", w)
	}
	f.OK("workflow_status", named(id))
	f.OK("workflow_execute", args{"workflow_id": id, "wait_sec": 0})
	f.Answer(control.AllowOnce)
	f.reaches(id, control.WorkflowCompleted)
	if f.has("a.txt") {
		t.Fatal("the allowed step did not run")
	}
}

func TestDeniedRollbackLeavesItAsItWas(t *testing.T) {
	f := start(t, "")
	id := f.begin(defining(step("a", "write_file", writing("a.txt", "a")),
		step("b", "write_file", writing("b.txt", "b"))))
	f.OK("workflow_execute", named(id))
	f.OK("workflow_rollback", args{"workflow_id": id, "wait_sec": 0})
	wantIn(t, shown(f.Answer(control.Deny)), "Roll back", "may delete "+f.Path("a.txt"), "may delete "+f.Path("b.txt"))
	wantIn(t, f.reaches(id, control.WorkflowCompleted).Detail, "Nothing was rolled back")
	f.OK("workflow_rollback", args{"workflow_id": id, "wait_sec": 0})
	f.Answer(control.AllowOnce)
	f.reaches(id, control.WorkflowRolledBack)
	if f.has("a.txt") || f.has("b.txt") {
		t.Fatal("the rollback left files")
	}
}

func TestRevokedTokenEndsItsWorkflows(t *testing.T) {
	f := start(t, "")
	id := f.begin(defining(step("run", "run_process", acting("append="+f.mark("run")))))
	f.Asked()
	_, err := f.Operator.RevokeToken(t.Context(), "agent")
	testenv.Must(t, err)
	f.reaches(id, control.WorkflowCancelled)
	f.wantNoQuestion()
	f.wantRuns("run", 0)
}

func TestAFullDeskDoesNotFailIt(t *testing.T) {
	f := start(t, control.ModeAsk)
	for i := 0; f.Call("write_file", writing(fmt.Sprint(i), "x")).Code() != fault.Busy; i++ {
		if i > 1000 {
			t.Fatal("the desk is never full")
		}
	}
	id := f.begin(defining(step("make", "write_file", writing("a.txt", "a"))))
	f.reaches(id, control.WorkflowAsking)
	for f.Asked().Tool != "workflow_start" {
		f.Answer(control.AllowOnce)
	}
	f.Answer(control.AllowOnce)
	f.reaches(id, control.WorkflowCompleted)
}
