package job

import (
	"cmp"
	"context"
	"os"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/host/code/git"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/state/checkpoint"
	"deskhand/server/worker"
)

// reattach takes up a command that was running when an earlier Deskhand went.
func (s *Service) reattach(ctx context.Context, e *entry) {
	ctx, cancel := context.WithTimeout(ctx, endTimeout)
	defer cancel()
	link, err := worker.Attach(ctx, e.Family.Worker, s.folder(e.ID))
	if err != nil { // the worker neither answers nor exits
		_ = e.Family.Worker.Kill()
	}
	if link == nil {
		s.handleWorkerExit(e, false)
		return
	}
	s.mu.Lock()
	e.link, e.Listed = link, true
	s.mu.Unlock()
	e.trustGit = git.Distrust(e.Writable)
	s.apply(e, worker.ReadState(s.folder(e.ID)))
	s.running.Go(func() { s.follow(e, link) })
}

// follow applies a worker's reports until it is free or gone.
func (s *Service) follow(e *entry, link *worker.Link) {
	defer e.trustGit()
	reports := make(chan worker.State)
	go func() { // apart, because on Windows closing a pipe does not end a read
		defer close(reports)
		for state, err := link.Next(); err == nil; state, err = link.Next() {
			select {
			case reports <- state:
			case <-s.life.Done():
				return
			}
			if state.Free {
				return
			}
		}
	}()
	for {
		select {
		case <-s.life.Done():
			return
		case state, open := <-reports:
			if s.life.Err() != nil {
				return
			}
			if open && !state.Free {
				s.apply(e, state)
				continue
			}
			s.mu.Lock()
			e.link = nil
			if open {
				s.release(link)
			} else {
				link.Close()
			}
			s.mu.Unlock()
			if open {
				s.apply(e, state)
			} else {
				s.handleWorkerExit(e, true)
			}
			return
		}
	}
}

var statusOf = map[worker.Cause]control.JobStatus{
	worker.NotStarted:  control.JobFailed,
	worker.Cancelled:   control.JobCancelled,
	worker.TimedOut:    control.JobTimedOut,
	worker.Interrupted: control.JobInterrupted,
}

// apply updates an entry from its worker's state. For each entry, one goroutine at a time calls it.
func (s *Service) apply(e *entry, state worker.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.kept = state.Kept
	e.Listed = e.Listed || state.Kept
	e.Lingering = state.Lingering
	e.Family.Leader = state.Leader
	e.PID = state.Leader.PID
	e.OutputBytes = max(e.OutputBytes, state.Output)
	if e.Waiting != nil {
		e.forgetCommand()
		s.commit(e)
	}
	if state.Ended.IsZero() || !e.Status.Active() {
		e.notify()
		return
	}
	e.NeverStarted = state.Started.IsZero() || state.Cause == worker.NotStarted
	if e.Sandboxed() {
		s.settle(e, state.Lingering)
	}
	if e.Checkpoint.Root != "" && !e.NeverStarted {
		finished := s.recordChanges(e, state.Ended)
		if !finished {
			return
		}
	}
	e.Status = statusOf[state.Cause]
	e.Detail = state.Detail
	e.EndedAt = stamp(state.Ended)
	switch {
	case state.Cause == worker.NotStarted:
		e.Detail = "it could not start: " + e.Detail
	case state.Cause != "":
	case state.ExitCode == 0:
		e.Status, e.ExitCode = control.JobSucceeded, &state.ExitCode
	default:
		e.Status, e.ExitCode = control.JobFailed, &state.ExitCode
	}
	if s.options.Exited != nil {
		s.options.Exited(e.Record)
	}
	s.commit(e)
	if e.Submitted && s.resumed {
		s.schedule()
	}
}

// settle lets go of the lock while it works. It comes before recordChanges, so that what is taken out is no change.
func (s *Service) settle(e *entry, lingers bool) {
	id, ticket := e.Sandbox, e.ID
	s.mu.Unlock()
	notes := s.options.Sandboxes.Settle(id, ticket)
	s.mu.Lock()
	e.WallNotes = notes
	if !lingers && e.trustGit != nil {
		e.trustGit()
	}
}

// recordChanges lets go of the lock while it works. If the service closes
// meanwhile it returns false, and the next start does the work.
func (s *Service) recordChanges(e *entry, ended time.Time) bool {
	// Over a long stretch, much of what changed is the user's own work.
	isLong := e.Listed || cmp.Or(e.lastSeen, ended).Sub(e.StartedAt) > 2*time.Minute
	run := checkpoint.Run{OperationID: e.OperationID, ChosenOnly: isLong && !e.UndoWhole, LastSeen: e.lastSeen}
	marks := append([]checkpoint.Mark{e.Checkpoint}, e.AlsoKept...)
	s.mu.Unlock()
	report, err := s.options.Checkpoints.RecordAll(s.life, marks, run)
	s.mu.Lock()
	e.Changed = report
	if err != nil {
		e.Changed = nil
		e.Unrecorded = err.Error()
	}
	return err == nil || s.life.Err() == nil
}

// handleWorkerExit reads the last stored state of a worker that has gone, just now or at some
// unknown time.
func (s *Service) handleWorkerExit(e *entry, justNow bool) {
	state := worker.ReadState(s.folder(e.ID))
	s.mu.Lock()
	e.Family.Leader = state.Leader
	family := e.Family
	// The record of a start comes before the start, and only a reboot can lose it.
	requeue := state == worker.State{} && e.Waiting != nil && !justNow && !bootedSince(e.StartedAt)
	if requeue {
		err := os.RemoveAll(s.folder(e.ID))
		requeue = err == nil
	}
	if requeue {
		e.Status = control.JobQueued
		e.StartedAt = time.Time{}
		e.Family = proc.Family{}
		s.commit(e)
	}
	s.mu.Unlock()
	if requeue {
		return
	}
	if state.Ended.IsZero() && state.Kept && state.Leader.Alive() {
		s.apply(e, state)
		s.mu.Lock()
		e.Status, e.Detail = control.JobOrphaned, "its worker was killed, so further output and the exit code are lost"
		s.commit(e)
		s.mu.Unlock()
		s.running.Go(func() { s.watchOrphan(e, state) })
		return
	}
	if !justNow {
		s.mu.Lock()
		e.lastSeen = cmp.Or(state.Ended, state.Started)
		s.mu.Unlock()
	}
	// Long after the leader has gone, its session's number may belong to another process.
	if (state.Ended.IsZero() || state.Lingering) && (justNow || state.Leader.Alive()) {
		family.End()
	}
	state.Lingering = false
	if state.Ended.IsZero() {
		state.Ended = time.Now()
		state.Cause = worker.Interrupted
		state.Detail = "its worker was killed or the computer shut down"
		if state.Started.IsZero() {
			state.Detail = "Deskhand or its worker went away before it could start"
		}
	}
	s.apply(e, state)
}

// watchOrphan stands in for a dead worker: it enforces the timeout, and records the command's end.
func (s *Service) watchOrphan(e *entry, state worker.State) {
	s.mu.Lock()
	family, timeout := e.Family, e.Timeout
	s.mu.Unlock()
	state.Cause, state.Detail = worker.Interrupted, "its worker was killed, so its exit code is unknown"
	for state.Leader.Alive() {
		if timeout > 0 && time.Since(state.Started) > timeout {
			state.Cause = worker.TimedOut
			state.Detail = "it ran for longer than " + timeout.String()
			break
		}
		select {
		case <-s.life.Done():
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
	family.End()
	s.mu.Lock()
	if e.cancelled {
		state.Cause, state.Detail = worker.Cancelled, ""
	}
	s.mu.Unlock()
	state.Ended = time.Now()
	s.apply(e, state)
}
