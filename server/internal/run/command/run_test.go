package command

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/store"
	"deskhand/server/testenv/testprogram"
	"deskhand/server/worker"
)

// These tests stand in for the gate, whose calls have too long to wait out.

func TestMain(m *testing.M) {
	worker.Enter()
	testprogram.Enter()
	os.Setenv("SHELL", "/bin/false") // no start-up file of the real user is run
	os.Exit(m.Run())
}

// callIn is a call whose every path is one folder.
type callIn struct {
	tool.Call
	dir string
}

func (callIn) Client() tool.Client                     { return tool.Client{Name: "agent"} }
func (c callIn) Path(string, tool.Use) (string, error) { return c.dir, nil }
func (callIn) Progress(string)                         {}
func (callIn) IsApproved(tool.Effect) bool             { return true }
func (callIn) Pinned() (string, bool)                  { return "", false }
func (callIn) WouldAsk(tool.Effect) bool               { return false }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T) (*Runner, callIn) {
	home := t.TempDir()
	call := callIn{dir: t.TempDir()}
	db := must(store.Open(t.Context(), filepath.Join(home, "db")))
	jobs := must(job.Open(t.Context(), db, home, job.Options{Log: slog.New(slog.DiscardHandler)}))
	t.Cleanup(func() {
		must(jobs.CancelAll(context.WithoutCancel(t.Context())))
		jobs.Close()
		must(0, db.Close())
	})
	return &Runner{Jobs: jobs}, call
}

func runBriefly(t *testing.T, plan *tool.Plan) (*tool.Result, Outcome) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	result := must(plan.Run(ctx, "op_1"))
	return result, result.Data.(Outcome)
}

func TestWaitForASlowCommandEndsWithItsOwnReply(t *testing.T) {
	runner, call := start(t)
	spec := Spec{Executable: testprogram.Program(), Args: testprogram.Args("await=go", "say=late", "exit=2")}
	first, data := runBriefly(t, must(runner.Run(t.Context(), call, spec)))
	if len(first.Errors) > 0 || data.Status != control.JobRunning || data.JobID == "" {
		t.Fatalf("got %+v", first)
	}
	must(0, os.WriteFile(filepath.Join(call.dir, "go"), nil, 0o600))
	last := must(runner.Wait(t.Context(), call, data.JobID, 0, nil))
	data = last.Data.(Outcome)
	if last.Errors[0].Code != fault.CommandFailed || *data.ExitCode != 2 || data.OperationID != "op_1" ||
		last.Text[0] != "late\n" {
		t.Errorf("got %+v", last)
	}
}

func TestSlowCheckIsEnded(t *testing.T) {
	runner, call := start(t)
	if runtime.GOOS == "windows" {
		t.Skip("the script is for a POSIX shell")
	}
	result, _ := runBriefly(t, must(runner.Check(t.Context(), call, "sleep 100", "")))
	if len(result.Errors) == 0 || result.Errors[0].Code != fault.Timeout || len(runner.Jobs.List()) > 0 {
		t.Errorf("got %+v", result)
	}
}
