package workflows_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/standin"
	"deskhand/server/testenv/testprogram"
)

func TestMain(m *testing.M) {
	testprogram.Enter()
	standin.Enter()
	servertest.Main(m)
}

type args = servertest.Args

type fixture struct {
	*servertest.Fixture
	t *testing.T
}

func start(t *testing.T, mode control.Mode) fixture {
	t.Parallel()
	f := fixture{servertest.Start(t, servertest.Options{Mode: mode}), t}
	t.Cleanup(func() { _, _ = f.Operator.CancelJobs(t.Context()) })
	return f
}

func step(name, tool string, arguments args, more ...args) args {
	s := args{"name": name, "tool": tool, "args": arguments}
	for _, members := range more {
		for key, value := range members {
			s[key] = value
		}
	}
	return s
}

func acting(steps ...string) args {
	return args{"executable": testprogram.Program(), "args": testprogram.Args(steps...)}
}

func writing(path, content string) args { return args{"path": path, "content": content} }

var free = args{"needs": []string{}}

func defining(steps ...args) args { return args{"definition": args{"name": "test", "steps": steps}} }

func rollingBack(source args) args {
	source["definition"].(args)["on_failure"] = "rollback"
	return source
}

func named(id string) args { return args{"workflow_id": id} }

func (f fixture) begin(source args) string {
	f.t.Helper()
	return f.OK("workflow_start", source).Field("workflow_id")
}

// reaches waits until a workflow is in a state, and fails at once if it comes to rest in another.
func (f fixture) reaches(id string, state control.WorkflowState) (w control.Workflow) {
	f.t.Helper()
	testenv.Eventually(f.t, id+" is "+string(state), func() bool {
		var err error
		w, err = f.Operator.Workflow(f.t.Context(), id)
		testenv.Must(f.t, err)
		return w.State == state || !w.Active()
	})
	if w.State != state {
		f.t.Fatalf("it was to be %s: %+v", state, w)
	}
	return w
}

// mark names a file outside the workspace, to which a test program appends.
func (f fixture) mark(name string) string { return filepath.Join(f.Outside, name) }

func (f fixture) runs(name string) int {
	content, _ := os.ReadFile(f.mark(name)) // no file, no run
	return strings.Count(string(content), "\n")
}

func (f fixture) wantRuns(name string, want int) {
	f.t.Helper()
	if got := f.runs(name); got != want {
		f.t.Fatalf("%s ran %d times, not %d", name, got, want)
	}
}

func (f fixture) awaitRuns(name string, want int) {
	f.t.Helper()
	testenv.Eventually(f.t, name+" has run", func() bool { return f.runs(name) >= want })
}

// release lets the steps go on that await the mark "go".
func (f fixture) release() { testenv.Must(f.t, os.WriteFile(f.mark("go"), nil, 0o600)) }

func (f fixture) has(name string) bool {
	_, err := os.Lstat(f.Path(name))
	return err == nil
}

func (f fixture) wantNoQuestion() {
	f.t.Helper()
	if open, err := f.Operator.Approvals(f.t.Context()); err != nil || len(open) > 0 {
		f.t.Fatalf("the user is asked: %+v %v", open, err)
	}
}

var wantIn = testenv.WantIn

func shown(request control.Approval) string {
	p := request.Preview
	return strings.Join(slices.Concat([]string{
		request.Summary, request.Origin, request.UndoNote, p.Command, p.Diff,
	}, p.Steps, p.Files, p.Notes), "\n")
}

// config replaces the config file, and returns what it held.
func (f fixture) config(content string) string {
	path := filepath.Join(f.Home, "config.json")
	old, _ := os.ReadFile(path) // there may be none
	testenv.Must(f.t, os.WriteFile(path, []byte(content), 0o600))
	return string(old)
}
