package script_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/state/store"
	"deskhand/server/testenv"
	"deskhand/server/testenv/servertest"
)

func TestMain(m *testing.M) { servertest.Main(m) }

func TestScripts(t *testing.T) { servertest.RunScripts(t, "testdata") }

func start(t *testing.T, options servertest.Options) *servertest.Fixture {
	t.Parallel()
	f := servertest.Start(t, options)
	testenv.Must(t, os.WriteFile(filepath.Join(f.Home, "config.json"), []byte(`{"code_execution": true}`), 0o600))
	return f
}

func TestLimitsEndOnlyTheScript(t *testing.T) {
	f := start(t, servertest.Options{})
	for _, c := range []struct {
		code       string
		timeoutSec int
		want       fault.Code
		says       string
	}{
		{"for (;;) {}", 1, fault.Timeout, "computed for more than 1s"},
		{"/(?=a)(a+)+$/.test('a'.repeat(60) + '!')", 1, fault.Timeout, "computed for more"},
		{"const all = []; for (;;) all.push(new Uint8Array(1 << 24))", 120, fault.TooLarge, "memory"},
		{"const huge = new Uint8Array(2 ** 30); for (;;) {}", 120, fault.TooLarge, "memory"},
		{"for (;;) call_tool('list_jobs')", 120, fault.TooLarge, "more than 1000 calls"},
		{"for (;;) console.log('x'.repeat(999))", 120, fault.TooLarge, "printed and returned"},
		{strings.Repeat(" ", 256<<10) + "1", 120, fault.TooLarge, "the limit is 256 KiB"},
	} {
		reply := f.Fails(c.want, "code_execution", servertest.Args{"code": c.code, "timeout_sec": c.timeoutSec})
		if !strings.Contains(reply.Errors[0].Message, c.says) {
			t.Errorf("%.60s: %s", c.code, reply.Head)
		}
	}
	if reply := f.OK("code_execution", servertest.Args{"code": "6 * 7"}); reply.Field("result") != "42" {
		t.Errorf("afterwards: %s", reply.Head)
	}
}

func TestAnAnswerInTimeKeepsItInItsCall(t *testing.T) {
	f := start(t, servertest.Options{ApprovalWait: "40s"})
	f.Write("a.txt", "a")
	replies := make(chan servertest.Reply, 1)
	go func() {
		reply, _ := f.Try(t.Context(), "code_execution", servertest.Args{
			"code": "call_tool('delete_file', {path: 'a.txt'}).ok",
		})
		replies <- reply
	}()
	f.Answer(control.AllowOnce)
	if reply := <-replies; reply.Field("result") != "true" || reply.Field("job_id") != "" {
		t.Errorf("got %s", reply.Head)
	}
}

// waiting begins a script that notes that it has run, asks to delete a file, and then makes another.
func waiting(f *servertest.Fixture) servertest.Args {
	f.Write("doomed", "")
	reply := f.OK("code_execution", servertest.Args{"code": `
		call_tool("write_file", {path: "runs", content: "x", mode: "append"})
		const deleted = call_tool("delete_file", {path: "doomed"})
		call_tool("write_file", {path: "after", content: ""})
		return deleted.ok`})
	f.Asked()
	return servertest.Args{"job_id": reply.Field("job_id")}
}

func wantFiles(t *testing.T, f *servertest.Fixture, want string) {
	t.Helper()
	entries, err := os.ReadDir(f.Workspace)
	testenv.Must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	open, err := f.Operator.Approvals(t.Context())
	if got := strings.Join(names, " "); got != want || f.Read("runs") != "x" || len(open) > 0 || err != nil {
		t.Errorf("the files are %q, it ran %q, and %d requests wait (%v)", got, f.Read("runs"), len(open), err)
	}
}

func TestOneThatWaitsGoesOnAsAJob(t *testing.T) {
	f := start(t, servertest.Options{})
	job := waiting(f)
	status := f.OK("job_status", job)
	if !strings.Contains(status.Summary, "waits for the user to approve delete_file") {
		t.Errorf("its status is %s", status.Head)
	}
	if asked := f.Answer(control.AllowOnce); asked.Tool != "delete_file" || asked.Origin != "a script" {
		t.Errorf("the user was asked %+v", asked)
	}
	reply := f.OK("job_wait", job)
	if reply.Field("result") != "true" || reply.Field("calls") != "3" || reply.Field("status") != "succeeded" {
		t.Errorf("got %s", reply.Head)
	}
	wantFiles(t, f, "after runs")
}

func TestCancellingWithdrawsItsQuestion(t *testing.T) {
	f := start(t, servertest.Options{})
	job := waiting(f)
	f.OK("cancel_job", job)
	f.Fails(fault.Cancelled, "job_wait", job)
	wantFiles(t, f, "doomed runs")
}

func TestItEndsWithDeskhand(t *testing.T) {
	f := start(t, servertest.Options{})
	job := waiting(f)
	f.Reopen(nil)
	reply := f.Fails(fault.Uncertain, "job_wait", job)
	if reply.Field("status") != "interrupted" || !strings.Contains(reply.Field("changes"), "write_file") {
		t.Errorf("got %s", reply.Head)
	}
	wantFiles(t, f, "doomed runs")
}

func TestOneThatACrashKeptFromBeginningIsNotDone(t *testing.T) {
	f := start(t, servertest.Options{})
	began := f.OK("code_execution", servertest.Args{"code": "1"}).Field("operation_id")
	never := f.OK("code_execution", servertest.Args{"code": "2"}).Field("operation_id")
	f.Reopen(func() {
		db, err := store.Open(t.Context(), filepath.Join(f.Home, "deskhand.db"))
		testenv.Must(t, err)
		defer db.Close()
		_, err = db.Change(t.Context(), "UPDATE journal SET state = 'intent'")
		testenv.Must(t, err)
		_, err = db.Change(t.Context(), "DELETE FROM jobs WHERE record ->> 'operation_id' = ?", never)
		testenv.Must(t, err)
	})
	for id, state := range map[string]string{began: `"state":"done"`, never: `"state":"not_done"`} {
		history := f.OK("get_operation_history", servertest.Args{"operation_id": id})
		if !strings.Contains(history.Head, state) {
			t.Errorf("want %s in %s", state, history.Head)
		}
	}
}

func TestUndoingItTakesBackAllItsChanges(t *testing.T) {
	f := start(t, servertest.Options{})
	f.Write("a", "0")
	f.Write("b", "0")
	script := f.OK("code_execution", servertest.Args{"code": `
		call_tool("replace_exact", {path: "a", old: "0", new: "1"})
		call_tool("replace_exact", {path: "a", old: "1", new: "2"})
		call_tool("replace_exact", {path: "b", old: "0", new: "1"})`})
	undoing := servertest.Args{"operation_id": script.Field("operation_id")}
	undo := f.OK("undo_operation", undoing)
	if got := f.Read("a") + f.Read("b"); got != "00" {
		t.Errorf("after the undo the files hold %q", got)
	}
	f.Fails(fault.Conflict, "undo_operation", undoing)
	f.OK("undo_operation", servertest.Args{"operation_id": undo.Field("operation_id")})
	if got := f.Read("a") + f.Read("b"); got != "21" {
		t.Errorf("after the redo the files hold %q", got)
	}
}
