// Package loop takes a project towards its goal: it gives a coding agent one
// item at a time, and believes only the verification commands and the diff.
// Every turn and every command is a call through the gate.
package loop

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/undo"
)

// Worker is a coding agent.
type Worker interface {
	// Request is the call that starts a turn, as a job whose changes can be undone.
	Request(Task) tool.Request
	// Answer reads the reply of that job.
	Answer(tool.Outcome) (threadID, message string)
}

// Task is one turn.
type Task struct {
	Dir, Prompt, Sandbox string
	// ThreadID is the conversation to go on with, if there is one.
	ThreadID   string
	TimeoutSec int
}

// Parts are what a Service works with. All are required.
type Parts struct {
	DB        *store.DB
	Gate      tool.Gate
	Runner    *command.Runner
	Journal   *journal.Journal
	UndoStore *undo.Store
	Worker    Worker
	Log       *slog.Logger
	// Permitted says why a client may no longer have a coding agent at work.
	Permitted func(client string) error
	// Changed must not block.
	Changed func()
}

// Service runs loops. It is safe for concurrent use.
type Service struct {
	Parts
	table records.Table[record]

	mu     sync.Mutex
	runs   map[string]*run
	halted bool
}

// New makes a Service, which does nothing yet.
func New(parts Parts) *Service {
	return &Service{Parts: parts, table: records.Table[record]{DB: parts.DB, Name: "loops"}, runs: map[string]*run{}}
}

// Order is a run that the user has approved.
type Order struct {
	// Subcall has the client's limits and the effects that were approved.
	Subcall     tool.Subcall
	OperationID string

	Dir, GoalFile           string // resolved
	Goal                    Goal
	Commands                []string
	Sandbox, ApprovalPolicy string
	MaxIterations           int
	MaxRuntimeSec           int
}

// CheckFree reports a run that is at work in or around a folder.
func (s *Service) CheckFree(ctx context.Context, dir string) error {
	found, err := s.active(ctx)
	for _, r := range found {
		if fspath.Within(r.ProjectDir, dir) || fspath.Within(dir, r.ProjectDir) {
			return fault.Errorf(fault.Conflict, "%s is already at work in %s", r.ID, r.ProjectDir).
				WithHint("Wait for it with get_loop_status, or end it with stop_loop.")
		}
	}
	return err
}

// Start begins a run.
func (s *Service) Start(ctx context.Context, order Order) (control.Loop, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.halted {
		return control.Loop{}, fault.Errorf(fault.Unavailable, "Deskhand is stopping")
	}
	if err := s.CheckFree(ctx, order.Dir); err != nil {
		return control.Loop{}, err
	}
	r := &record{OperationID: order.OperationID, Loop: control.Loop{
		ID: store.NewID("run"), Client: order.Subcall.Client, ProjectDir: order.Dir, GoalFile: order.GoalFile,
		State: control.LoopInitializing, Sandbox: order.Sandbox, ApprovalPolicy: order.ApprovalPolicy,
		MaxIterations: order.MaxIterations, MaxRuntimeSec: order.MaxRuntimeSec, StartedAt: now(),
	}, Work: &work{
		Goal:     order.Goal,
		Commands: order.Commands,
		Ceiling:  order.Subcall.Ceiling,
		Barred:   order.Subcall.Barred,
		Approved: order.Subcall.Approved,
		Deadline: time.Now().Add(time.Duration(order.MaxRuntimeSec) * time.Second),
		Round:    newOperations(len(order.Commands)),
	}}
	for _, item := range order.Goal.Items {
		r.Checklist = append(r.Checklist, item.listed())
	}
	for _, text := range order.Commands {
		r.VerificationCommands = append(r.VerificationCommands, activity.Redact(text))
	}
	if err := s.save(r); err != nil {
		return control.Loop{}, err
	}
	started := r.Loop
	started.Checklist = slices.Clone(r.Checklist)
	s.launch(r, nil)
	return started, nil
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

func newOperations(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = store.NewID("op")
	}
	return ids
}

// launch gives a record its one goroutine, unless it has one. With an ending,
// that is all that the goroutine does. s.mu is held.
func (s *Service) launch(record *record, end error) *run {
	r := s.runs[record.ID]
	if r != nil {
		return r
	}
	ctx, stop := context.WithCancelCause(context.Background())
	if end != nil {
		stop(end)
	}
	r = &run{Service: s, record: record, stop: stop, gone: make(chan struct{})}
	s.runs[record.ID] = r
	go func() {
		defer close(r.gone)
		defer stop(nil)
		r.runToEnd(ctx)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.runs, record.ID)
	}()
	return r
}

// Resume takes up the runs that a crash cut short, where they stood.
func (s *Service) Resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.halted = false
	found, err := s.active(context.Background())
	if err != nil {
		s.Log.Error("the coding loops could not be read", "error", err)
	}
	for _, r := range found {
		s.launch(r, nil)
	}
}

// Halt stops every run, and lets none start until Resume.
func (s *Service) Halt() {
	s.mu.Lock()
	s.halted = true
	s.mu.Unlock()
	err := s.stopEach(context.Background(), "the user stopped Deskhand", func(*record) bool { return true })
	if err != nil {
		s.Log.Error("the coding loops could not be stopped", "error", err)
	}
}

// Forget stops the runs of a client whose token has gone.
func (s *Service) Forget(ctx context.Context, client string) error {
	return s.stopEach(ctx, "its token was revoked", func(r *record) bool { return r.Client == client })
}

// Stop ends a run of the owner's, and returns once its agent has gone.
func (s *Service) Stop(ctx context.Context, owner, id, why string) (control.Loop, error) {
	if _, err := s.find(ctx, owner, id); err != nil {
		return control.Loop{}, err
	}
	if err := s.stopEach(ctx, why, func(r *record) bool { return r.ID == id }); err != nil {
		return control.Loop{}, err
	}
	return s.Get(ctx, owner, id)
}

func (s *Service) stopEach(ctx context.Context, why string, chosen func(*record) bool) error {
	end := ending{control.LoopStopped, why}
	var stopping []*run
	s.mu.Lock()
	found, err := s.active(ctx)
	for _, record := range found {
		if chosen(record) {
			r := s.launch(record, end)
			r.stop(end)
			stopping = append(stopping, r)
		}
	}
	s.mu.Unlock()
	for _, r := range stopping {
		err = errors.Join(err, r.await(ctx))
	}
	return err
}

func (r *run) await(ctx context.Context) error {
	select {
	case <-r.gone:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Await returns when a run has ended, or ctx has.
func (s *Service) Await(ctx context.Context, id string) {
	s.mu.Lock()
	r := s.runs[id]
	s.mu.Unlock()
	if r != nil {
		_ = r.await(ctx) // the caller reads the run's state afterwards
	}
}

// Get gives a run of the owner's. An empty owner sees all.
func (s *Service) Get(ctx context.Context, owner, id string) (control.Loop, error) {
	r, err := s.find(ctx, owner, id)
	if err != nil {
		return control.Loop{}, err
	}
	return r.Loop, nil
}

// List gives every run in brief, newest first.
func (s *Service) List(ctx context.Context) ([]control.Loop, error) {
	found, err := s.table.All(ctx)
	slices.Reverse(found)
	loops := make([]control.Loop, len(found))
	for i, r := range found {
		r.Checklist = nil
		r.Checks = nil
		r.Iterations = nil
		r.Report = ""
		loops[i] = r.Loop
	}
	return loops, err
}

// StartAfterCrash says whether a start that a crash cut short made its run.
func (s *Service) StartAfterCrash(step opstate.Interrupted) (opstate.State, string) {
	found, err := s.table.Where(context.Background(), "record ->> 'operation_id' = ?", step.OperationID)
	switch {
	case err != nil:
		return opstate.Uncertain, "The runs could not be read: " + err.Error()
	case len(found) > 0:
		return opstate.Done, "It started " + found[0].ID + "."
	}
	return opstate.NotDone, "No run was made."
}

// StopAfterCrash says whether a stop that a crash cut short ended the run in its Evidence.
func (s *Service) StopAfterCrash(step opstate.Interrupted) (opstate.State, string) {
	found, err := s.Get(context.Background(), "", step.Evidence)
	if err == nil && found.State.Active() {
		return opstate.NotDone, found.ID + " has not ended."
	}
	return opstate.Done, step.Evidence + " has ended."
}
