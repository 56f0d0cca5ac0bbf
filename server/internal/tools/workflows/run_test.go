package workflows_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/standin"
	"deskhand/server/testenv/testprogram"
)

func TestStepsUseResultsAndParameters(t *testing.T) {
	f := start(t, "")
	source := defining(
		step("copy", "write_file", writing("hash.txt", "{{steps.make.data.sha256}}"), free),
		step("make", "write_file", writing("a.txt", "{{parameters.text}}"), free, args{"verify": []args{
			{"field": "sha256"},
			{"tool": "read_file", "args": args{"path": "{{steps.make.data.path}}"}, "contains": "$1"},
			{"tool": "read_file", "args": args{"path": "none"}, "fails_with": "not_found"},
		}}),
		step("read", "read_file", args{"path": "hash.txt"}, args{"needs": []string{"copy"}}),
	)
	source["parameters"], source["idempotency_key"] = args{"text": `"$1" é`}, "once"
	id := f.begin(source)
	wantIn(t, f.OK("workflow_execute", named(id)).Head, `"state":"completed"`, `"steps_done":3`)
	hash := f.OK("read_file", args{"path": "a.txt"}).Field("sha256")
	wantIn(t, f.Read("a.txt")+f.Read("hash.txt"), `"$1" é`+hash)
	wantIn(t, f.OK("workflow_status", args{"workflow_id": id, "step": "read"}).Text, hash)
	wantIn(t, f.OK("workflow_operations", named(id)).Head, "2 operations")

	f.Reopen(nil)
	if again := f.begin(source); again != id {
		t.Fatalf("the key gave %s, not %s", again, id)
	}
	source["parameters"] = args{"text": "other"}
	f.Fails(fault.Conflict, "workflow_start", source)
}

func TestParallelStepsAreBounded(t *testing.T) {
	f := start(t, control.ModeTrust)
	var steps []args
	for i := range 4 {
		steps = append(steps, step(fmt.Sprint("s", i), "run_process",
			acting("append="+f.mark("began"), "await="+f.mark("go")), free))
	}
	source := defining(steps...)
	source["definition"].(args)["max_parallel"] = 2
	id := f.begin(source)
	f.awaitRuns("began", 2)
	w := f.reaches(id, control.WorkflowExecuting)
	if w.Steps[2].State != control.WorkflowQueued || w.Steps[3].State != control.WorkflowQueued {
		t.Fatalf("over two steps run: %+v", w)
	}
	f.release()
	f.reaches(id, control.WorkflowCompleted)
	f.wantRuns("began", 4)
}

func TestOnlyWhatChangedNothingIsRetried(t *testing.T) {
	f := start(t, control.ModeTrust)
	id := f.begin(defining(
		step("wait", "read_file", args{"path": "late.txt"}, args{"max_retries": 10}),
		step("once", "run_process", acting("append="+f.mark("once"))),
		step("fail", "run_process", acting("append="+f.mark("fail"), "say=the cause", "exit=3"),
			args{"max_retries": 5}),
		step("never", "write_file", writing("never.txt", "x")),
	))
	testenv.Eventually(t, "the read has been retried", func() bool {
		return f.reaches(id, control.WorkflowExecuting).Steps[0].Attempts > 1
	})
	f.Write("late.txt", "x")
	reply := f.Fails(fault.CommandFailed, "workflow_execute", named(id))
	wantIn(t, reply.Head+reply.Text, `"state":"failed"`, "exited with code 3", "the cause")
	f.wantRuns("fail", 1)

	// Told to, it runs what failed again, and nothing that is done.
	f.Fails(fault.CommandFailed, "workflow_execute", named(id))
	f.wantRuns("fail", 2)
	f.wantRuns("once", 1)
	if f.has("never.txt") {
		t.Fatal("a step ran after one had failed")
	}
}

func TestFailedCheckIsRunAgainWithoutItsStep(t *testing.T) {
	f := start(t, control.ModeTrust)
	id := f.begin(defining(step("run", "run_process", acting("append="+f.mark("run")), args{"verify": []args{
		{"tool": "search_files", "args": args{"path": ".", "query": "needle"}, "field": "total", "equals": "1"},
	}})))
	wantIn(t, f.Fails(fault.CheckFailed, "workflow_execute", named(id)).Errors[0].Message,
		`check 1 of step "run" failed: total is "0", not "1"`)
	f.Write("a.txt", "needle\n")
	f.OK("workflow_execute", named(id))
	f.wantRuns("run", 1)
}

func TestTimeoutAndCancelEndTheProcess(t *testing.T) {
	f := start(t, control.ModeTrust)
	for _, tool := range []string{"run_process", "submit_job"} {
		arguments := acting("hang")
		arguments["timeout_sec"] = 500
		wantIn(t, f.Fails(fault.Timeout, "workflow_execute",
			named(f.begin(defining(step("slow", tool, arguments, args{"timeout_sec": 1}))))).Head, "longer than 1s")

		id := f.begin(defining(step("hang", tool, acting("pid="+f.mark(tool), "hang")),
			step("never", "write_file", writing("never.txt", "x"))))
		process := testprogram.Find(t, f.mark(tool))
		wantIn(t, f.OK("workflow_cancel", named(id)).Head, `"state":"cancelled"`)
		f.Fails(fault.Conflict, "workflow_execute", named(id))
		if process.Alive() || f.has("never.txt") {
			t.Fatalf("%s went on after the cancel", tool)
		}
	}
}

func TestJobsAreWaitedForAcrossARestart(t *testing.T) {
	f := start(t, control.ModeTrust)
	slow := func(name string) args { return acting("append="+f.mark(name), "await="+f.mark("go"), "say=finished") }
	id := f.begin(defining(
		step("server", "submit_job", acting("hang"), args{"background": true}),
		step("job", "submit_job", slow("job"), args{"verify": []args{{"contains": "finished"}}}),
		step("command", "run_process", slow("command"), args{"needs": []string{"server"}}),
		step("stop", "cancel_job", args{"job_id": "{{steps.server.data.job_id}}"},
			args{"needs": []string{"job", "command"}}),
		step("code", "write_file", writing("code.txt", "{{steps.command.data.exit_code}}")),
	))
	f.awaitRuns("job", 1)
	f.awaitRuns("command", 1)
	f.Reopen(nil)
	if w := f.reaches(id, control.WorkflowExecuting); w.StepsDone != 1 {
		t.Fatalf("it did not wait: %+v", w)
	}
	f.release()
	f.reaches(id, control.WorkflowCompleted)
	f.wantRuns("job", 1)
	f.wantRuns("command", 1)
	wantIn(t, f.Read("code.txt"), "0")
}

func TestHoldPauseAndVersions(t *testing.T) {
	f := start(t, control.ModeTrust)
	source := defining(
		step("first", "run_process", acting("append="+f.mark("first"), "await="+f.mark("go"))),
		step("second", "run_process", acting("append="+f.mark("second"))),
	)
	source["hold"] = true
	id := f.begin(source)
	f.Reopen(nil)
	held := f.reaches(id, control.WorkflowQueued)
	f.Fails(fault.Conflict, "workflow_execute", args{"workflow_id": id, "expected_version": held.Version + 1})
	f.wantRuns("first", 0)

	// Of many that saw one version, one gets to run it.
	var racing sync.WaitGroup
	codes := make([]string, 8)
	for i := range codes {
		racing.Go(func() {
			reply, err := f.Try(t.Context(), "workflow_execute", args{
				"workflow_id":      id,
				"expected_version": held.Version,
				"wait_sec":         0,
			})
			codes[i] = fmt.Sprint(reply.Code(), err)
		})
	}
	racing.Wait()
	if strings.Count(strings.Join(codes, " "), "conflict") != len(codes)-1 {
		t.Fatalf("the racing calls gave %q", codes)
	}
	f.awaitRuns("first", 1)
	f.Fails(fault.Conflict, "workflow_rollback", named(id))
	_, err := f.Operator.SteerWorkflow(t.Context(), id, control.PauseWorkflow, control.WorkflowOrder{})
	testenv.Must(t, err)
	f.release()
	f.reaches(id, control.WorkflowPaused)
	f.Reopen(nil)
	f.reaches(id, control.WorkflowPaused)
	f.wantRuns("second", 0)
	f.OK("workflow_execute", named(id))
	f.wantRuns("first", 1)
	f.wantRuns("second", 1)
}

func TestRollbackGoesInReverse(t *testing.T) {
	f := start(t, control.ModeTrust)
	f.Write("a.txt", "0\n")
	edit := func(from, to string) args { return args{"path": "a.txt", "old": from, "new": to} }
	id := f.begin(defining(
		step("one", "replace_exact", edit("0", "1")),
		step("deploy", "run_process", acting("append="+f.mark("deploy")), args{
			"compensate": args{"tool": "copy_file", "args": args{"source": "a.txt", "destination": "seen.txt"}},
		}),
		step("two", "replace_exact", edit("1", "2")),
		step("build", "run_process", acting("append="+f.Path("built.txt"))),
		step("new", "write_file", writing("deep/new.txt", "x")),
	))
	f.OK("workflow_execute", named(id))

	// The steps after the compensation go back as one, so later work in one file stops them all.
	f.Write("a.txt", "mine\n")
	wantIn(t, f.Call("workflow_rollback", named(id)).Head, `"ok":false`, "Nothing was rolled back", "later work in")
	wantIn(t, f.Read("a.txt")+f.Read("deep/new.txt"), "mine\nx")
	f.Write("a.txt", "2\n")
	wantIn(t, f.OK("workflow_rollback", named(id)).Head, `"state":"rolled_back"`,
		`not all that these steps did: \"build\"`)
	if got := f.Read("a.txt") + f.Read("seen.txt"); got != "0\n1\n" || f.has("deep") || f.has("built.txt") {
		t.Fatalf("after the rollback the files hold %q", got)
	}
	f.OK("workflow_rollback", named(id))
}

func TestTheJobThatAKeyFindsIsWaitedFor(t *testing.T) {
	f := start(t, control.ModeTrust)
	build := acting("append="+f.mark("build"), "await="+f.mark("go"), "exit=4")
	build["idempotency_key"] = "build"
	f.OK("submit_job", build)
	id := f.begin(defining(step("build", "submit_job", build), step("never", "write_file", writing("never.txt", "x"))))
	testenv.Eventually(t, "it waits for the job", func() bool {
		w, err := f.Operator.Workflow(t.Context(), id)
		return err != nil || w.Steps[0].JobID != "" || !w.Active()
	})
	f.Reopen(nil)
	f.release()
	wantIn(t, f.reaches(id, control.WorkflowFailed).Detail, "exited with code 4")
	f.Fails(fault.CommandFailed, "workflow_execute", named(id))
	f.wantRuns("build", 1)
	if f.has("never.txt") {
		t.Fatal("it went on after a job that failed")
	}
}

func TestASlowUpstreamReadIsWaitedForAndMadeAgain(t *testing.T) {
	f := start(t, control.ModeTrust)
	folder := standin.Folder(f.Outside)
	testenv.Must(t, folder.Offer(standin.Tool("wait", "Waits.", true)))
	f.AddApprovedServer(folder.Entry("up"))
	id := f.begin(defining(step("read", "up:wait", args{"text": "the answer"}, args{
		"verify": []args{{"contains": "the answer"}},
	})))
	testenv.Eventually(t, "the call arrives", func() bool { return len(folder.Noted("calls")) == 1 })
	f.Reopen(nil) // it makes the call a job, as its time would
	f.release()
	f.reaches(id, control.WorkflowCompleted)
}

func TestWaitingTooLateRunsNothingAgain(t *testing.T) {
	f := start(t, control.ModeTrust)
	failing := func() args {
		return defining(step("make", "write_file", args{"path": "a.txt", "content": "a", "mode": "append"}),
			step("migrate", "run_process", acting("append="+f.mark("migrate"), "say=the cause", "exit=3")))
	}
	id := f.begin(failing())
	f.reaches(id, control.WorkflowFailed)
	f.Reopen(nil)
	wantIn(t, f.Fails(fault.CommandFailed, "workflow_execute", named(id)).Text, "the cause")
	f.wantRuns("migrate", 1)
	f.Reopen(nil)
	f.Fails(fault.CommandFailed, "workflow_execute", named(id))
	f.wantRuns("migrate", 2)

	id = f.begin(rollingBack(failing()))
	f.reaches(id, control.WorkflowRolledBack)
	wantIn(t, f.Fails(fault.CommandFailed, "workflow_execute", named(id)).Text, "the cause")
	f.Fails(fault.Conflict, "workflow_execute", named(id))
}
