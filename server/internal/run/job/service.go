// Package job runs every command that Deskhand starts, and keeps track of
// those that outlive their call, across restarts.
package job

import (
	"cmp"
	"context"
	"database/sql"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/sandbox"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/checkpoint"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/store"
	"deskhand/server/worker"
)

// Options adjust a Service.
type Options struct {
	Log *slog.Logger
	// Changed hears that a job's status has changed. It must not block.
	Changed func()
	// Exited hears of each command that has ended, once its changes are recorded. It must not block.
	Exited func(Record)
	// Checkpoints and Sandboxes are needed only for requests that have one.
	Checkpoints *checkpoint.Keeper
	Sandboxes   *sandbox.Service
}

// Service runs commands. It is safe for concurrent use.
type Service struct {
	db      *store.DB
	table   records.Table[Record]
	dir     string
	options Options
	limits  limits

	life    context.Context //nolint:containedctx // ends the service's own goroutines
	stop    context.CancelFunc
	running sync.WaitGroup

	mu         sync.Mutex
	onEnd      func()
	entries    []*entry // oldest first
	resumed    bool
	spare      *worker.Link
	spareTimer *time.Timer // for the spare
	queueTimer *time.Timer // for the queue
}

// Open finds the commands that an earlier Deskhand left in dir, running or
// finished. It starts nothing.
func Open(ctx context.Context, db *store.DB, dir string, options Options) (*Service, error) {
	s := &Service{db: db, dir: dir, options: options, limits: defaultLimits}
	s.table = records.Table[Record]{DB: db, Name: "jobs"}
	stored, err := s.table.All(ctx)
	if err != nil {
		return nil, err
	}
	for _, record := range stored {
		s.entries = append(s.entries, &entry{Record: *record, changed: make(chan struct{})})
	}
	s.life, s.stop = context.WithCancel(context.Background())
	var found sync.WaitGroup
	for _, e := range s.entries {
		if e.Hosted && e.Status.Active() {
			s.mu.Lock()
			s.finishHosted(e, errCrashed)
			s.mu.Unlock()
		} else if e.Status == control.JobRunning || e.Status == control.JobOrphaned {
			found.Go(func() { s.reattach(ctx, e) })
		}
	}
	found.Wait()
	return s, nil
}

// Resume lets the queue move. In the background it reads the login
// environment and drops old records, so recovery must be over.
func (s *Service) Resume() {
	go proc.UserEnv()
	s.running.Go(s.prunePeriodically)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.resumed = true
	s.schedule()
}

// Close leaves the jobs running. All other commands and their processes are
// gone when it returns.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop()
	var leaving []proc.ID
	if s.spare != nil {
		s.spare.Close()
		leaving = append(leaving, s.spare.ID)
	}
	for _, e := range s.entries {
		if e.link != nil {
			e.link.Close()
			if !e.Listed || !e.Status.Active() {
				leaving = append(leaving, e.link.ID)
			}
		}
	}
	s.mu.Unlock()
	deadline := time.Now().Add(endTimeout)
	for slices.ContainsFunc(leaving, proc.ID.Alive) && time.Now().Before(deadline) {
		time.Sleep(2 * time.Millisecond)
	}
	s.running.Wait()
}

// endTimeout is ample for a worker to end a tree.
const endTimeout = 10 * time.Second

func (s *Service) folder(id string) string { return filepath.Join(s.dir, id) }

// save stores a record. One that is about to run must reach the disk, or a
// power cut could make it run twice.
func (s *Service) save(e *entry, durably bool) error {
	err := s.db.Write(s.life, s.put(e.Record))
	if err == nil && durably {
		return s.db.Flush()
	}
	return err
}

// put returns the write that stores a record, without the secrets in its command.
func (s *Service) put(r Record) func(*sql.Tx) error {
	r.Command = activity.Redact(r.Command)
	return s.table.Put(r.ID, &r)
}

// commit stores and announces a new status. On a full disk the worker's own
// record of it is lost too, so it is stored once there is room.
func (s *Service) commit(e *entry) {
	if err := s.db.WriteEventually(s.life, s.put(e.Record)); err != nil {
		s.options.Log.Error("a job's status is not stored yet", "job", e.ID, "error", err)
	}
	s.announce(e)
}

func (s *Service) announce(e *entry) {
	e.notify()
	if e.Listed && s.options.Changed != nil {
		s.options.Changed()
	}
	if e.Listed && hasEnded(e) && !e.reported && s.onEnd != nil {
		e.reported = true
		s.onEnd()
	}
}

// await returns the entry's record once done holds of it, or ctx or the service ends.
func (s *Service) await(ctx context.Context, e *entry, done func(*entry) bool) (Record, error) {
	for {
		s.mu.Lock()
		record := e.Record
		finished := done(e)
		changed := e.changed
		s.mu.Unlock()
		err := cmp.Or(ctx.Err(), s.life.Err())
		if finished {
			return record, nil
		}
		if err != nil {
			return record, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-s.life.Done():
		}
	}
}

func (s *Service) lookup(id string) (*entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.entries, func(e *entry) bool { return e.ID == id }); at >= 0 {
		return s.entries[at], nil
	}
	return nil, NotFound(id)
}

// NotFound is the error for a job that does not exist, or is another client's.
func NotFound(id string) error {
	return fault.Errorf(fault.NotFound, "there is no job %.40q", id).
		WithHint("list_jobs, or `deskhand jobs`, shows yours. Finished ones are kept for 7 days at most.")
}

// Get returns a command's record.
func (s *Service) Get(id string) (Record, error) {
	return s.Wait(context.Background(), id, func(Record) bool { return true })
}

// OfOperation returns the last command that an operation started.
func (s *Service) OfOperation(operationID string) (Record, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range slices.Backward(s.entries) {
		if e.OperationID == operationID && operationID != "" {
			return e.Record, true
		}
	}
	return Record{}, false
}

// Wait returns a record once done holds of it. It asks again at each change
// of status or output. If ctx ends first, the record comes with its error.
func (s *Service) Wait(ctx context.Context, id string, done func(Record) bool) (Record, error) {
	e, err := s.lookup(id)
	if err != nil {
		return Record{}, err
	}
	return s.await(ctx, e, func(e *entry) bool { return done(e.Record) })
}

// List returns the jobs, newest first.
func (s *Service) List() []control.Job {
	s.mu.Lock()
	defer s.mu.Unlock()
	jobs := []control.Job{}
	for _, e := range slices.Backward(s.entries) {
		if e.Listed {
			jobs = append(jobs, e.Job)
		}
	}
	return jobs
}

// OutputPath is where a command's output is spooled.
func (s *Service) OutputPath(id string) string { return worker.OutputPath(s.folder(id)) }

// SetCursor remembers how far a job's client has read.
func (s *Service) SetCursor(id string, offset int64) error {
	e, err := s.lookup(id)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.Cursor == offset {
		return nil
	}
	e.Cursor = offset
	return s.save(e, false)
}

// Owns reports whether a pid is a worker or stems from one of their commands.
func (s *Service) Owns(pid int) bool {
	return slices.ContainsFunc(s.families(), func(family proc.Family) bool { return family.Has(pid) })
}

// IsWorker reports whether a pid is one of the workers.
func (s *Service) IsWorker(pid int) bool {
	id, alive := proc.Identify(pid)
	return alive && slices.ContainsFunc(s.families(), func(family proc.Family) bool { return family.Worker == id })
}

func (s *Service) families() []proc.Family {
	s.mu.Lock()
	defer s.mu.Unlock()
	var families []proc.Family
	if s.spare != nil {
		families = append(families, proc.Family{Worker: s.spare.ID})
	}
	for _, e := range s.entries {
		if e.link != nil || e.Status.Active() && !e.Hosted {
			families = append(families, e.Family)
		}
	}
	return families
}

// OnEnd sets the function that hears once of each job that ends. It must not block.
func (s *Service) OnEnd(listener func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onEnd = listener
}
