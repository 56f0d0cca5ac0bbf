package verify_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/toolbox"
)

func TestOneGrantCoversTestsAndChecks(t *testing.T) {
	toolbox.Need(t, "go")
	p := project{servertest.Start(t, servertest.Options{}), t}
	toolbox.Project(t, "go", p.Workspace)
	p.Fails(fault.ApprovalPending, "run_tests", args{"path": "stock"})
	if asked := p.Answer(control.AllowAlways); !strings.HasSuffix(asked.Preview.Command, "go test -json ./stock") {
		t.Errorf("the user was shown %q", asked.Preview.Command)
	}
	p.expect("run_checks", "", "passed")
	p.check(p.finish(p.Call("verify_changes", args{"path": ".", "changed_paths": []string{"cart/cart.go"}})), "passed",
		`"passed":1,`, "affected 1 test file")
	p.Fails(fault.ApprovalPending, "run_shell", args{"command": "go test ./..."})
	p.NewClient(control.Token{Name: "other"}).Fails(fault.ApprovalPending, "run_checks", args{"path": "."})
	p.Fails(fault.NotFound, "run_tests", args{"path": ".", "targets": []string{"-exec=rm"}})
}

// waits is a test that ends when a file appears.
const waits = "import os, time\n\ndef test_waits():\n    open('started', 'w').close()\n    while not " +
	"os.path.exists('go-on'):\n        time.sleep(0.02)\n    assert False\n"

func TestATimeoutIsNoPass(t *testing.T) {
	p := open(t, "", "pytest")
	p.Write("test_waits.py", waits)
	reply := p.Fails(fault.Timeout, "run_tests", args{"path": ".", "timeout_sec": 1})
	p.check(reply, "timed_out")
}

func TestALongRunEndsInJobWaitEvenAfterARestart(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits until a call must answer")
	}
	p := project{servertest.Start(t, servertest.Options{Mode: control.ModeTrust}), t}
	p.Write("test_waits.py", waits)
	var reply servertest.Reply
	var err error
	var answered chan struct{}
	// Only the start needs the environment, which a parallel test may not set. The others run during the wait.
	t.Run("start", func(starting *testing.T) {
		toolbox.Need(starting, "pytest")
		answered = make(chan struct{})
		go func() {
			defer close(answered)
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			reply, err = p.Try(ctx, "run_tests", args{"path": ".", "timeout_sec": 3600})
		}()
		testenv.Eventually(starting, "pytest to start", func() bool {
			_, missing := os.Stat(p.Path("started"))
			return missing == nil
		})
	})
	if answered == nil {
		t.Skip("pytest is missing")
	}
	t.Parallel()
	<-answered
	testenv.Must(t, err)
	if reply.Field("status") != "running" || reply.Field("verdict") != "" {
		t.Fatalf("got %s", reply.Head)
	}
	p.Reopen(func() { p.Write("go-on", "") })
	p.check(p.finish(reply), "failed", "test_waits.py:7: test_waits.py::test_waits: assert False")
}

func TestWatch(t *testing.T) {
	p := open(t, "go", "go")
	id := p.OK("start_validation_watch", args{"path": "."}).Field("job_id")
	await := func(line string) (text string) {
		testenv.Eventually(t, line, func() bool {
			text += p.OK("job_wait", args{"job_id": id, "until": "^round "}).Text
			return strings.Contains(text, line)
		})
		return text
	}
	await("round 1 passed: 3 passed")
	p.Write("stock/stock.go", strings.Replace(p.Read("stock/stock.go"), "7", "8", 1))
	text := await("round 2 failed: 1 failed, 2 passed")
	if !strings.Contains(text, "TestStock: it failed without a message") {
		t.Errorf("got %s", text)
	}
	p.OK("cancel_job", args{"job_id": id})
}
