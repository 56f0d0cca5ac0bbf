package job

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv/testprogram"
)

func TestRunGivesOutputAndExitCodeAndReusesItsWorker(t *testing.T) {
	f := newFixture(t)
	request := f.request("say=one", "cat", "env=GIVEN", "exit=3")
	request.Command.Stdin, request.Command.Env = "two\n", []string{"GIVEN=é"}
	first := f.run(request)
	if first.Status != control.JobFailed || *first.ExitCode != 3 || first.Listed {
		t.Errorf("got %+v", first)
	}
	f.wantOutput(first.ID, "one\ntwo\nGIVEN=é\n")

	// Whichever worker is spare now, nothing of the first command reaches the second.
	spare := f.families()[0].Worker
	second := f.run(f.request("cat", "env=GIVEN"))
	f.wantOutput(second.ID, "GIVEN=\n")
	if second.Status != control.JobSucceeded || second.Family.Worker != spare {
		t.Errorf("got %+v, want a success under %s", second, spare)
	}
}

func TestAnIdleWorkerIsLetGo(t *testing.T) {
	f := newFixture(t)
	if families := f.families(); len(families) > 0 {
		t.Errorf("before any command there is %+v", families)
	}
	f.limits.spareTime = time.Millisecond
	idle := f.run(f.request("say=one")).Family.Worker
	for idle.Alive() {
		f.must(f.ctx.Err())
		time.Sleep(10 * time.Millisecond)
	}
	f.wantOutput(f.run(f.request("say=two")).ID, "two\n")
}

func TestProgramThatCannotStart(t *testing.T) {
	f := newFixture(t)
	request := f.request("say=never")
	request.Command.Path = filepath.Join(f.work, "missing.exe")
	record := f.run(request)
	if !record.NeverStarted || record.Status != control.JobFailed || !strings.Contains(record.Detail, "missing.exe") {
		t.Errorf("got %+v", record)
	}
	f.wantOutput(f.run(f.request("say=next")).ID, "next\n")
}

func TestGrandchildHoldingThePipeDelaysNothingAndEndsWithDeskhand(t *testing.T) {
	f := newFixture(t)
	record := f.run(f.request("fork", "pid=child", "hang", "join", "say=hi"))
	f.wantOutput(record.ID, "hi\n")
	child := f.find("child")
	if !record.Lingering || !f.Owns(child.PID) {
		t.Errorf("lingering = %t, owned = %t", record.Lingering, f.Owns(child.PID))
	}
	if f.Owns(os.Getpid()) || f.IsWorker(child.PID) || !f.IsWorker(record.Family.Worker.PID) {
		t.Error("a process is taken for what it is not")
	}
	f.restart(func() { f.wantGone(child) })
	f.reach(record.ID, control.JobSucceeded)
}

func TestCancelledContextEndsTheTree(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(f.ctx)
	request := f.request(tree...)
	done := make(chan error)
	go func() {
		_, err := f.Run(ctx, request, true)
		done <- err
	}()
	processes := f.findTree()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
	f.wantGone(processes...)
	f.reach(request.ID, control.JobCancelled)
}

func TestTimeoutEndsTheTree(t *testing.T) {
	f := newFixture(t)
	// A loaded machine may need longer to get all three going.
	for timeout := time.Second; ; timeout *= 2 {
		request := f.request(tree...)
		request.Timeout = timeout
		request.Command.Dir = t.TempDir()
		record := f.run(request)
		if record.Status != control.JobTimedOut || record.ExitCode != nil {
			t.Fatalf("got %+v", record)
		}
		if files, _ := filepath.Glob(filepath.Join(request.Command.Dir, "*")); len(files) == 3 {
			for _, file := range files {
				if id, alive := testprogram.Named(file); alive {
					t.Errorf("%s is still alive", id)
				}
			}
			return
		}
	}
}

func TestSlowCommandGoesOnAsAJobWithoutStartingAgain(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithTimeout(f.ctx, time.Millisecond)
	defer cancel()
	record, err := f.Run(ctx, f.request("append=runs", "say=before", "pid=leader", "await=go", "say=after"), true)
	if err != nil || !record.Listed || record.Status != control.JobRunning {
		t.Fatalf("got %+v, %v", record, err)
	}
	f.find("leader")
	f.restart(func() {})
	f.touch("go")
	f.reach(record.ID, control.JobSucceeded)
	f.wantOutput(record.ID, "before\nafter\n")
	if runs, _ := os.ReadFile(filepath.Join(f.work, "runs")); string(runs) != "ran\n" {
		t.Errorf("runs = %q", runs)
	}
}

func TestCommandEndsWithDeskhand(t *testing.T) {
	f := newFixture(t)
	request := f.request(tree...)
	done := make(chan struct{})
	go func(s *Service) {
		defer close(done)
		_, _ = s.Run(f.ctx, request, true)
	}(f.Service)
	processes := f.findTree()
	f.restart(func() {
		f.wantGone(processes...)
		<-done
	})
	if record := f.reach(request.ID, control.JobInterrupted); record.NeverStarted || record.Listed {
		t.Errorf("got %+v", record)
	}
}

func TestTerminal(t *testing.T) {
	f := newFixture(t)
	request := f.request("repl", "say=farewell", "exit=4")
	request.Command.Terminal = true
	id := f.submit(request).ID
	shows := func(text string) {
		testprogram.Await(t, "the terminal shows "+text, func() bool { return strings.Contains(f.output(id), text) })
	}
	shows("ask>")
	f.must(f.Input(id, "one\r"))
	shows("ONE!")
	f.restart(func() {})
	f.must(f.Input(id, "two\r"))
	f.must(f.Input(id, "bye\r"))
	if record := f.reach(id, control.JobFailed); *record.ExitCode != 4 {
		t.Errorf("exit code = %d", *record.ExitCode)
	}
	if output := f.output(id); !strings.Contains(output, "TWO!") || !strings.Contains(output, "farewell") {
		t.Errorf("output = %q", output)
	}
	if err := f.Input(id, "late\r"); fault.CodeOf(err) != fault.Conflict {
		t.Errorf("err = %v", err)
	}
}

func TestStoredCommandLineHasItsSecretsMasked(t *testing.T) {
	f := newFixture(t)
	request := f.request("say=hi")
	request.Text = "deploy --password hunter2"
	id := f.run(request).ID
	f.restart(func() {})
	if record, err := f.Get(id); err != nil || record.Command != "deploy --password [redacted]" {
		t.Errorf("got %q, %v", record.Command, err)
	}
}
