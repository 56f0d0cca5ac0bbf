package jobs_test

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
	"deskhand/server/testenv/testprogram"
)

type args = servertest.Args

func start(t *testing.T) *servertest.Fixture {
	t.Parallel()
	return servertest.Start(t, servertest.Options{Mode: control.ModeTrust})
}

func submit(f *servertest.Fixture, steps ...string) servertest.Reply {
	return f.OK("submit_job", args{"executable": testprogram.Program(), "args": testprogram.Args(steps...)})
}

func TestPagesJoinUpToTheWholeOutput(t *testing.T) {
	f := start(t)
	var whole strings.Builder
	for line := range 4000 {
		fmt.Fprintf(&whole, "%d 中文 😀\n", line)
	}
	whole.WriteString(strings.Repeat("中", 20_000))
	cut := f.OK("run_process", args{
		"executable": testprogram.Program(),
		"args":       testprogram.Args("cat"),
		"stdin":      whole.String(),
	})
	var joined strings.Builder
	for offset, more := "0", "true"; more == "true"; {
		page := f.OK("job_output", args{"job_id": cut.Field("job_id"), "offset": offset})
		joined.WriteString(page.Text)
		offset = page.Field("next_offset")
		more = page.Field("has_more")
	}
	if joined.String() != whole.String() || strings.Contains(cut.Text, "\uFFFD") {
		t.Errorf("the pages hold %d of %d bytes, or a character was split", joined.Len(), whole.Len())
	}
}

func TestWaitSeesAMatchThatArrivesInPiecesOrAmidAFlood(t *testing.T) {
	f := start(t)
	first := hex.EncodeToString([]byte("rea\xe4\xb8"))
	second := hex.EncodeToString([]byte("\xaddy"))
	id := submit(f, "hex="+first, "await=go", "hex="+second, "flood=2", "say=needle", "flood=2", "hang").Field("job_id")
	if reply := f.OK("job_wait", args{"job_id": id, "until": "rea"}); reply.Text != "rea" {
		t.Errorf("half a character was shown: %q", reply.Text)
	}
	f.Write("go", "")
	for _, until := range []string{"rea中dy", "x{3}needle$"} {
		if reply := f.OK("job_wait", args{"job_id": id, "until": until, "offset": 0}); reply.Field("matched") == "" {
			t.Errorf("%s: %s", until, reply.Head)
		}
	}
}

func TestWaitSendsProgress(t *testing.T) {
	f := start(t)
	params := &mcp.CallToolParams{
		Name:      "job_wait",
		Arguments: args{"job_id": submit(f, "say=step 1", "await=go").Field("job_id")},
	}
	params.SetProgressToken("p")
	done := make(chan error, 1)
	go func() {
		_, err := f.Session.CallTool(t.Context(), params)
		done <- err
	}()
	for message := ""; message != "step 1"; {
		select {
		case message = <-f.Progress:
		case err := <-done:
			t.Fatalf("it ended without that progress: %v", err)
		}
	}
	f.Write("go", "")
	testenv.Must(t, <-done)
}

func TestOnlyChosenFilesOfAJobAreRestoredAlsoAfterARestart(t *testing.T) {
	f := start(t)
	f.Write("lost", "precious")
	f.Write("edited", "old")
	job := submit(f, "await=go", "remove=lost")
	f.OK("write_file", args{"path": "by-a-tool", "content": "x"})
	f.Reopen(func() {
		f.Write("edited", "by the user")
		f.Write("go", "")
	})
	ended := f.OK("job_wait", args{"job_id": job.Field("job_id")})
	changed := ended.Field("changed_while_it_ran")
	if !strings.Contains(changed, `lost","change":"deleted"`) || strings.Contains(changed, "by-a-tool") {
		t.Errorf("changed = %s", changed)
	}
	if whole := f.Call("undo_operation", args{"operation_id": job.Field("operation_id")}); whole.OK {
		t.Errorf("all of a job was undone: %s", whole.Head)
	}
	f.OK("undo_operation", args{"operation_id": job.Field("operation_id"), "paths": []string{"lost"}})
	if f.Read("lost") != "precious" || f.Read("edited") != "by the user" {
		t.Error("the wrong files were restored")
	}
}

func TestOperatorListsAndCancelsWhileStopped(t *testing.T) {
	f := start(t)
	ctx := t.Context()
	events, err := f.Operator.Events(ctx)
	testenv.Must(t, err)
	first := submit(f, "say=up", "pid=first", "hang").Field("job_id")
	second := submit(f, "pid=second", "hang").Field("job_id")
	f.OK("run_process", args{"executable": testprogram.Program(), "args": testprogram.Args("say=no job")})
	for event := range events {
		if event == control.EventJobs {
			break
		}
	}
	one := testprogram.Find(t, f.Path("first"))
	two := testprogram.Find(t, f.Path("second"))
	_, err = f.Operator.Stop(ctx)
	testenv.Must(t, err)
	if jobs, err := f.Operator.Jobs(ctx); err != nil || len(jobs) != 2 || jobs[0].ID != second ||
		jobs[0].Client != "agent" || !one.Alive() {
		t.Fatalf("got %+v, %v", jobs, err)
	}
	if job, err := f.Operator.CancelJob(ctx, first); err != nil || job.Status != control.JobCancelled || one.Alive() ||
		!two.Alive() {
		t.Errorf("got %+v, %v", job, err)
	}
	if output, err := f.Operator.JobOutput(ctx, first); err != nil || output.Text != "up\n" {
		t.Errorf("got %+v, %v", output, err)
	}
	if jobs, err := f.Operator.CancelJobs(ctx); err != nil || len(jobs) != 1 || two.Alive() {
		t.Errorf("got %+v, %v", jobs, err)
	}
	if _, err := f.Operator.CancelJob(ctx, "job_none"); fault.CodeOf(err) != fault.NotFound {
		t.Errorf("err = %v", err)
	}
}
