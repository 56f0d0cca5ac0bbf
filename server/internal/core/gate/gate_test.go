package gate

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/approval"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/task"
	"deskhand/server/internal/state/undo"
	"deskhand/server/testenv"
)

// rig is a gate in trust mode before one tool, which does what no real one would.
type rig struct {
	*Gate
	db  *store.DB
	dir string
}

func newRig(t *testing.T, plan func(dir string) *tool.Plan) rig {
	t.Helper()
	home := t.TempDir()
	dir, dirErr := fspath.ResolveTyped(t.TempDir())
	db, dbErr := store.Open(t.Context(), filepath.Join(home, "db"))
	images, err := undo.Open(t.Context(), db, filepath.Join(home, "images"))
	if err = errors.Join(dirErr, dbErr, err); err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	tools := catalog.New()
	record := activity.New(db, log, func() {})
	t.Cleanup(func() {
		record.Flush(context.WithoutCancel(t.Context()))
		_ = db.Close()
	})
	tools.Add("test", catalog.Access{Gateway: true},
		tool.New(tool.Spec{Name: "odd", Risk: control.Write, Description: "Odd."},
			func(context.Context, tool.Call, struct{}) (*tool.Plan, error) { return plan(dir), nil }))
	tasks, err := task.Open(t.Context(), db)
	testenv.Must(t, err)
	return rig{db: db, dir: dir, Gate: New(Services{
		Catalog:      tools,
		Approvals:    approval.NewDesk(func() {}),
		Journal:      journal.New(db),
		UndoStore:    images,
		Tasks:        tasks,
		Activity:     record,
		Log:          log,
		ApprovalWait: func() time.Duration { return 0 },
		OnRelink:     func() {},
		Rules: func(name string) (*policy.Rules, error) {
			return &policy.Rules{
				Client: tool.Client{Name: name, Mode: control.ModeTrust, Permissions: control.Permissions},
			}, nil
		},
	})}
}

// wantNothingDone makes the call, which must fail and leave the folder empty.
func (r rig) wantNothingDone(t *testing.T, code fault.Code, says string) {
	t.Helper()
	reply := r.Call(t.Context(), Caller{Client: "agent"}, tool.Request{Tool: "odd"})
	left, _ := os.ReadDir(r.dir)
	if reply.OK || reply.Error.Code != code || !strings.Contains(string(reply.Head), says) || len(left) > 0 {
		t.Errorf("got %s, leaving %v", reply.Head, left)
	}
}

func writing(dir string, names ...string) *tool.Plan {
	var set fschange.Set
	for _, name := range names {
		if err := set.Write(filepath.Join(dir, "new", name), fschange.State{}, []byte(name), 0); err != nil {
			panic(err)
		}
	}
	return &tool.Plan{Summary: "Write", Changes: set.Changes(), Run: tool.Reply(new(tool.Result))}
}

func TestPanicIsThatCallsErrorAndHoldsNoLock(t *testing.T) {
	newRig(t, func(string) *tool.Plan { panic("in planning") }).
		wantNothingDone(t, fault.Internal, "The log has the details")
	r := newRig(t, func(dir string) *tool.Plan {
		plan := writing(dir, "a")
		plan.Run = func(context.Context, string) (*tool.Result, error) { panic("in running") }
		return plan
	})
	r.wantNothingDone(t, fault.Internal, "taken back")
	r.wantNothingDone(t, fault.Internal, "taken back")
}

func TestChangeThatCannotBeJournalledDoesNotRun(t *testing.T) {
	r := newRig(t, func(dir string) *tool.Plan { return writing(dir, "a") })
	if _, err := r.db.Change(t.Context(), "PRAGMA query_only=1"); err != nil {
		t.Fatal(err)
	}
	r.wantNothingDone(t, fault.Unavailable, "could not be journalled")
}

func TestFailureHalfwayTakesTheRestBack(t *testing.T) {
	newRig(t, func(dir string) *tool.Plan {
		plan := writing(dir, "a", "b")
		plan.Changes[2].Content = fschange.Bytes([]byte("not what was planned"))
		return plan
	}).wantNothingDone(t, fault.StaleFile, "nothing was changed")
}

func TestLockOnAFolderHoldsItsFiles(t *testing.T) {
	var l locks
	folder := filepath.Join(t.TempDir(), "a")
	unlock, _ := l.acquire(t.Context(), []string{folder})
	over, cancel := context.WithCancel(t.Context())
	cancel()
	for path, wantFree := range map[string]bool{
		folder:                          false,
		filepath.Join(folder, "b", "c"): false,
		filepath.Dir(folder):            false,
		folder + "2":                    true,
	} {
		if _, err := l.acquire(over, []string{path}); (err == nil) != wantFree {
			t.Errorf("%s: %v", path, err)
		}
	}
	unlock()
	if _, err := l.acquire(over, []string{folder}); err != nil {
		t.Error(err)
	}
}

func TestBatchStopsAtACallThatOutlastsIt(t *testing.T) {
	ctx, outlast := context.WithCancel(t.Context())
	var ran int
	r := newRig(t, func(string) *tool.Plan {
		return &tool.Plan{Run: func(context.Context, string) (*tool.Result, error) {
			ran++
			outlast() // as when a command goes on as a job
			return new(tool.Result), nil
		}}
	})
	r.services.Catalog.Add("more", catalog.Access{Gateway: true},
		tool.New(tool.Spec{Name: "twice", Risk: control.Write, Description: "Twice."},
			func(context.Context, tool.Call, struct{}) (*tool.Plan, error) {
				return &tool.Plan{Batch: []tool.Request{{Tool: "odd"}, {Tool: "odd"}}}, nil
			}))
	if reply := r.Call(ctx, Caller{Client: "agent"}, tool.Request{Tool: "twice"}); reply.OK || ran != 1 {
		t.Errorf("%d ran: %s", ran, reply.Head)
	}
}

// examining finds a secret in every file that it is told to look into.
type examining struct {
	policy.ByName
	examined map[string]bool
}

func (e examining) Examine(path string) { e.examined[path] = true }

func (e examining) IsSecret(path string) bool { return e.examined[path] }

func TestADryRunsDiffIsJudgedByTheContentWhateverUseTheToolNamed(t *testing.T) {
	r := newRig(t, nil)
	r.services.Rules = func(name string) (*policy.Rules, error) {
		client := tool.Client{Name: name, Mode: control.ModeAuto, Permissions: control.Permissions}
		client.Workspaces = []control.Workspace{{Path: r.dir}}
		return &policy.Rules{Client: client, Inspector: examining{examined: map[string]bool{}}}, nil
	}
	careless := tool.New(tool.Spec{Name: "careless", Risk: control.Write, Description: "Careless."},
		func(_ context.Context, call tool.Call, _ struct{}) (*tool.Plan, error) {
			_, err := call.Path("notes.txt", tool.Write)
			return &tool.Plan{Preview: control.Preview{Diff: "-a key\n"}}, err
		})
	reply := r.Call(t.Context(), Caller{Client: "agent"}, tool.Request{Unlisted: careless, DryRun: true})
	if reply.OK || reply.Error.Code != fault.ApprovalPending {
		t.Errorf("got %s %q", reply.Head, reply.Text)
	}
}
