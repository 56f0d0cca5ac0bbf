package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// chaining runs workflows whose every step leaves a mark: file changes, a
// command and a job, some of them side by side.
type chaining struct {
	in    *install
	marks string
	sent  int
	// current is the workflow under way, once its start has been answered.
	current string
	// uncertain says that the last restart halted it.
	uncertain       bool
	resumed, halted int
}

var chainSteps = []string{"first", "command", "job", "beside", "last"}

// workflow makes a call that answers with one.
func (c caller) workflow(tool string, arguments args) control.Workflow {
	c.t.Helper()
	return dataOf[control.Workflow](c.t, c.ok(tool, arguments))
}

// isStep reports whether an operation is a step of the newest workflow, once that has come to rest.
func (c caller) isStep(operationID string) bool {
	newest := dataOf[struct{ Items []control.Workflow }](c.t, c.ok("workflow_list", args{"limit": 1})).Items
	return len(newest) > 0 &&
		slices.ContainsFunc(c.workflow("workflow_status", args{"workflow_id": newest[0].ID, "wait_sec": 45}).Steps,
			func(step control.WorkflowStep) bool { return step.OperationID == operationID })
}

func (c *chaining) mark(step string) string { return filepath.Join(c.marks, fmt.Sprint(step, c.sent)) }

func (c *chaining) start() args {
	appending := func(name string, needs ...string) args {
		return args{
			"name":  name,
			"tool":  "write_file",
			"needs": append([]string{}, needs...),
			"args":  args{"path": c.mark(name), "mode": "append", "content": "ran\n"},
		}
	}
	return args{"idempotency_key": fmt.Sprint("key", c.sent), "definition": args{"name": "chain", "steps": []args{
		appending("first"),
		{"name": "command", "tool": "run_process", "args": acting("append="+c.mark("command"), "nap=5")},
		{"name": "job", "tool": "submit_job", "args": acting("append=" + c.mark("job"))},
		appending("beside", "first"),
		appending("last", "job", "beside"),
	}}}
}

func (c *chaining) next() (string, args) {
	if c.current != "" {
		return "workflow_execute", args{"workflow_id": c.current}
	}
	c.sent++
	return "workflow_start", c.start()
}

func (c *chaining) acknowledge(got answer) {
	w := dataOf[control.Workflow](c.in.t, got)
	c.current = w.ID
	if w.State != control.WorkflowCompleted {
		return
	}
	for _, step := range chainSteps {
		// The test's word that an uncertain command happened may be wrong.
		if runs := marked(c.mark(step)); runs > 1 || runs == 0 && (step != "command" || !c.uncertain) {
			c.in.t.Errorf("step %s of workflow %d ran %d times", step, c.sent, runs)
		}
	}
	c.current, c.uncertain = "", false
}

// verify repeats the last start, as a client that got no reply would, and lets the workflow go on by itself.
func (c *chaining) verify(agent caller, uncertain []control.Uncertain) {
	id := agent.workflow("workflow_start", c.start()).ID
	if c.current != "" && id != c.current {
		c.in.t.Errorf("the workflow %s was acknowledged, and is lost", c.current)
	}
	if c.current != "" {
		c.resumed++
	}
	w := agent.workflow("workflow_status", args{"workflow_id": id, "wait_sec": 45})
	c.current, c.uncertain = id, c.uncertain || w.State == control.WorkflowUncertain
	if w.State != control.WorkflowUncertain {
		return
	}
	c.halted++
	told := slices.ContainsFunc(uncertain, func(operation control.Uncertain) bool {
		return operation.OperationID == w.Steps[1].OperationID
	})
	if _, err := os.Stat(c.mark("job")); err == nil || !told {
		c.in.t.Errorf("an uncertain step did not halt the workflow, or the user is not told: %+v", w)
	}
	if got, err := agent.try("workflow_execute", args{"workflow_id": id}); err != nil || got.OK {
		c.in.t.Errorf("an uncertain workflow could be run: %+v %v", got, err)
	}
}

// finish runs the workflow to its end, once the user has settled what was uncertain.
func (c *chaining) finish(agent caller) {
	c.acknowledge(agent.ok("workflow_execute", args{"workflow_id": c.current}))
}

func TestUncertainStepHaltsItsWorkflowUntilItIsSettled(t *testing.T) {
	in := newInstall(t)
	secret := in.newSecret()
	marks := t.TempDir()
	mark := func(name string) string { return filepath.Join(marks, name) }
	server, agent := in.serveTrusting(secret)
	id := agent.workflow("workflow_start", args{"definition": args{"name": "migration", "steps": []args{
		{"name": "before", "tool": "run_process", "args": acting("append=" + mark("before"))},
		{
			"name":        "migrate",
			"tool":        "run_process",
			"args":        acting("append="+mark("migrate"), "await="+mark("go")),
			"max_retries": 3,
		},
		{"name": "after", "tool": "run_process", "args": acting("append=" + mark("after"))},
	}}}).ID
	named := args{"workflow_id": id, "wait_sec": 45}
	cutShort := func(runs int) {
		eventually(t, "the step runs", func() bool { return marked(mark("migrate")) == runs })
		server.kill()
		in.awaitNoOffspring("await=")
		server, agent = in.serveTrusting(secret)
		w := agent.workflow("workflow_status", named)
		if w.State != control.WorkflowUncertain || marked(mark("migrate")) != runs || marked(mark("after")) > 0 {
			t.Fatalf("after the kill: %+v", w)
		}
	}
	wantError := func(code fault.Code, tool string, arguments args) {
		got, err := agent.try(tool, arguments)
		must(t, err)
		got.wantError(t, code)
	}

	cutShort(1)
	wantError(fault.Uncertain, "workflow_execute", named)
	wantError(fault.Uncertain, "workflow_rollback", named)
	if w := agent.workflow("workflow_reconcile", args{"workflow_id": id}); w.State != control.WorkflowUncertain {
		t.Fatalf("it was settled without evidence: %+v", w)
	}
	w := query[control.Workflow](in, "workflow", "reconcile", id, "--outcome", "not_done")
	if w.State != control.WorkflowPaused {
		t.Fatalf("once settled: %+v", w)
	}
	in.run("workflow", "execute", id)

	// Even in trust mode, the agent's word needs the user's.
	cutShort(2)
	var answering sync.WaitGroup
	answering.Go(func() { agent.ok("workflow_reconcile", args{"workflow_id": id, "outcome": "done"}) })
	var asked []control.Approval
	eventually(t, "the user is asked", func() bool {
		asked = query[[]control.Approval](in, "approvals", "list")
		return len(asked) > 0
	})
	in.run("approvals", "allow", asked[0].ID)
	answering.Wait()
	agent.ok("workflow_execute", named)
	runs := []int{marked(mark("before")), marked(mark("migrate")), marked(mark("after"))}
	if !slices.Equal(runs, []int{1, 2, 1}) {
		t.Errorf("the steps ran %v times", runs)
	}
	list, _ := in.try("workflow", "list")
	if !strings.Contains(string(list), "completed  3/3") || len(query[[]control.Uncertain](in, "recover", "list")) > 0 {
		t.Errorf("in the end:\n%s", list)
	}
}
