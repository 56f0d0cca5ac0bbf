package job

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"deskhand/server/control"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/host/process/spool"
	"deskhand/server/internal/host/text/console"
	"deskhand/server/internal/state/store"
	"deskhand/server/testenv"
	"deskhand/server/testenv/testprogram"
	"deskhand/server/worker"
)

func TestMain(m *testing.M) {
	worker.Enter()
	testprogram.Enter()
	os.Setenv("SHELL", "/bin/false") // no start-up file of the real user is run
	os.Exit(m.Run())
}

type fixture struct {
	*Service
	t    *testing.T
	ctx  context.Context
	home string
	work string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	f := &fixture{t: t, ctx: ctx, home: t.TempDir(), work: t.TempDir()}
	db, err := store.Open(ctx, filepath.Join(f.home, "db"))
	f.must(err)
	f.open(db)
	f.Resume()
	t.Cleanup(func() {
		_, err := f.CancelAll(ctx)
		f.must(err)
		f.Close()
		f.must(db.Close())
		cancel()
	})
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) open(db *store.DB) {
	var err error
	f.Service, err = Open(f.ctx, db, filepath.Join(f.home, "jobs"), Options{Log: slog.New(slog.DiscardHandler)})
	f.must(err)
}

// restart calls meanwhile while no service is open.
func (f *fixture) restart(meanwhile func()) {
	f.Close()
	meanwhile()
	f.open(f.db)
	f.Resume()
}

func (f *fixture) request(steps ...string) Request {
	return Request{
		ID: store.NewID("job"), Client: "a", OperationID: store.NewID("op"), Text: "test program " + steps[0],
		Command: proc.Command{
			Path: testprogram.Program(),
			Args: append([]string{testprogram.Program()}, testprogram.Args(steps...)...),
			Dir:  f.work,
		},
	}
}

func (f *fixture) submit(request Request) Record {
	f.t.Helper()
	record, err := f.Submit(request)
	f.must(err)
	return record
}

func (f *fixture) run(request Request) Record {
	f.t.Helper()
	record, err := f.Run(f.ctx, request, false)
	f.must(err)
	return record
}

func (f *fixture) find(pidFile string) proc.ID {
	f.t.Helper()
	return testprogram.Find(f.t, filepath.Join(f.work, pidFile))
}

func (f *fixture) touch(name string) { f.must(os.WriteFile(filepath.Join(f.work, name), nil, 0o600)) }

func (f *fixture) output(id string) string {
	chunk, err := spool.Read(f.OutputPath(id), 0, 1<<20)
	f.must(err)
	return console.Text(chunk.Data)
}

// reach waits for a status, and fails at once if the job ends in another.
func (f *fixture) reach(id string, status control.JobStatus) Record {
	f.t.Helper()
	record, err := f.Wait(f.ctx, id, func(r Record) bool { return r.Status == status || !r.Status.Active() })
	if err != nil || record.Status != status {
		f.t.Fatalf("the job is %s (%s, %v), want %s; its output: %q",
			record.Status, record.Detail, err, status, f.output(id))
	}
	return record
}

func (f *fixture) wantOutput(id, want string) {
	f.t.Helper()
	if got := f.output(id); got != want {
		f.t.Errorf("output = %q, want %q", got, want)
	}
}

func (f *fixture) wantGone(processes ...proc.ID) {
	f.t.Helper()
	for _, id := range processes {
		if id.Alive() {
			f.t.Errorf("%s is still alive", id)
		}
	}
}

// tree starts a child that will not end when asked, and a daemon.
var tree = []string{
	"fork", "stubborn", "pid=child", "hang", "join", "daemon", "pid=daemon", "hang", "join", "pid=leader", "hang",
}

func (f *fixture) findTree() []proc.ID {
	return []proc.ID{f.find("leader"), f.find("child"), f.find("daemon")}
}
