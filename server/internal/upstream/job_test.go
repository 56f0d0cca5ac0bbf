package upstream

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/run/job"
	"deskhand/server/internal/state/keyring"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/store"
	"deskhand/server/testenv"
	"deskhand/server/testenv/standin"
	"deskhand/server/worker"
)

func TestMain(m *testing.M) {
	standin.Enter()
	worker.Enter()
	os.Exit(m.Run())
}

var must = testenv.Must

// hubOf has the stand-in in a folder as "up", with the approved tool wait.
func hubOf(t *testing.T, folder standin.Folder) *Hub {
	home := t.TempDir()
	log := slog.New(slog.DiscardHandler)
	nothing := func() {}
	db, err := store.Open(t.Context(), filepath.Join(home, "db"))
	must(t, err)
	jobs, err := job.Open(t.Context(), db, filepath.Join(home, "jobs"), job.Options{Log: log, Changed: nothing})
	must(t, err)
	settings, err := config.Open(home, config.Overrides{})
	must(t, err)
	h, err := Open(t.Context(), Services{
		Home:         home,
		LogDir:       home,
		Config:       settings,
		DB:           db,
		Keyring:      keyring.Open(home),
		Catalog:      catalog.New(),
		Log:          log,
		OnChange:     nothing,
		OnLog:        nothing,
		Runner:       &command.Runner{Jobs: jobs, Interpreters: map[string]command.Interpreter{}},
		RevokeGrants: func(context.Context, []string) error { return nil },
	})
	must(t, err)
	t.Cleanup(func() {
		must(t, h.Close())
		jobs.Close()
		must(t, db.Close())
	})
	must(t, folder.Offer(standin.Tool("wait", "Waits.", false)))
	must(t, h.Add(t.Context(), folder.Entry("up")))
	tools, err := h.Tools(t.Context(), "up", true)
	must(t, err)
	must(t, h.Approve(t.Context(), "up", map[string]string{"wait": tools[0].SHA256}))
	return h
}

// shortCall is a call whose time runs out at its first progress.
type shortCall struct {
	tool.Call
	end context.CancelCauseFunc
}

func (shortCall) Client() tool.Client    { return tool.Client{Name: "agent"} }
func (shortCall) Pinned() (string, bool) { return "", true }
func (c shortCall) Progress(string)      { c.end(context.DeadlineExceeded) }

func TestASlowCallGoesOnAsAJob(t *testing.T) {
	long := strings.Repeat("é", 200_000)
	for name, c := range map[string]struct {
		end   func(*Hub, standin.Folder, string) error
		code  fault.Code
		state opstate.State
	}{
		"answered": {func(_ *Hub, folder standin.Folder, _ string) error { return folder.Set("go") }, "", opstate.Done},
		"cut off": {
			func(h *Hub, _ standin.Folder, _ string) error { return h.Restart(t.Context(), "up") }, fault.Uncertain,
			opstate.Uncertain,
		},
		"cancelled": {func(h *Hub, _ standin.Folder, id string) error {
			_, err := h.services.Runner.Jobs.Cancel(t.Context(), id)
			return err
		}, fault.Cancelled, opstate.Done},
	} {
		t.Run(name, func(t *testing.T) {
			folder := standin.Folder(t.TempDir())
			h := hubOf(t, folder)
			ctx, end := context.WithCancelCause(t.Context())
			defer end(nil)
			plan, err := h.services.Catalog.Named("up:wait").
				Plan(ctx, shortCall{end: end}, tool.Arguments{JSON: json.RawMessage(`{"text":"` + long + `"}`)})
			must(t, err)
			result, err := plan.Run(ctx, "op")
			must(t, err)
			settled := make(chan opstate.State, 1)
			result.Settle(func(state opstate.State) { settled <- state })
			going := result.Data.(command.Outcome)
			if going.Status != control.JobRunning || len(settled) > 0 {
				t.Fatalf("the reply is %+v", result)
			}

			must(t, c.end(h, folder, going.JobID))
			result, err = h.services.Runner.Conclude(t.Context(), going.JobID)
			must(t, err)
			state := <-settled
			if state != c.state || c.code != "" && result.Errors[0].Code != c.code ||
				c.code == "" && !strings.Contains(result.Text[0], long) {
				t.Errorf("it is journalled as %v, with %.500v", state, control.Encode(result.Errors))
			}
		})
	}
}

func TestRetriesBackOffToALimit(t *testing.T) {
	for failures, least := range map[int]time.Duration{0: time.Second, 3: 8 * time.Second, 1000: longestRetry} {
		if wait := retryPause(failures); wait < least || wait > least*5/4 {
			t.Errorf("after %d failures it waits %s", failures, wait)
		}
	}
}
