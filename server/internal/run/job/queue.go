package job

import (
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/process/proc"
)

// Existing returns the job that an earlier Submit with the same key made.
func (s *Service) Existing(request Request) (Record, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.existing(request)
}

func (s *Service) existing(request Request) (Record, bool, error) {
	at := slices.IndexFunc(s.entries, func(e *entry) bool {
		return e.Key != "" && e.Key == request.Key && e.Client == request.Client
	})
	if at < 0 {
		return Record{}, false, nil
	}
	first := s.entries[at].Record
	if first.Fingerprint != request.fingerprint() {
		return Record{}, false, fault.Errorf(fault.Conflict,
			"the idempotency key %q belongs to %s, which has another command, folder or environment: %.200s",
			request.Key, first.ID, first.Command).
			WithHint("Use a new key for a new command.")
	}
	return first, true, nil
}

// Submit queues a job, which starts at once if there is room. If its key is
// known, the earlier job comes back instead, under its own operation id.
func (s *Service) Submit(request Request) (Record, error) {
	proc.UserEnv()
	e, first, err := s.enqueue(request)
	if e == nil {
		return first, err
	}
	return s.awaitTakeover(e), nil
}

func (s *Service) enqueue(request Request) (*entry, Record, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first, found, err := s.existing(request)
	if found || err != nil {
		return nil, first, err
	}
	if s.count(func(e *entry) bool { return e.Status == control.JobQueued }) >= s.limits.queued {
		return nil, Record{}, fault.Errorf(fault.Busy, "%d jobs are queued already", s.limits.queued).
			WithHint("Wait for some, or cancel them.")
	}
	e := newEntry(request)
	e.Listed = true
	e.Submitted = true
	e.Key = request.Key
	e.Fingerprint = request.fingerprint()
	if err := s.save(e, true); err != nil {
		return nil, Record{}, err
	}
	s.entries = append(s.entries, e)
	s.announce(e)
	s.schedule()
	return e, Record{}, nil
}

func (s *Service) count(match func(*entry) bool) (n int) {
	for _, e := range s.entries {
		if match(e) {
			n++
		}
	}
	return n
}

// schedule starts the queued jobs that there is room for. A job gives up its
// slot after a while, so servers and watchers never block the queue.
func (s *Service) schedule() {
	holdsSlot := func(e *entry) bool {
		return e.Submitted && e.Status == control.JobRunning && !e.Interactive &&
			time.Since(e.StartedAt) < s.limits.slotTime
	}
	for _, e := range s.entries {
		if e.Status != control.JobQueued || s.life.Err() != nil {
			continue
		}
		if s.count(func(e *entry) bool { return e.Status == control.JobRunning }) >= s.limits.running {
			return
		}
		if !e.Interactive && s.count(holdsSlot) >= s.limits.slots {
			oldest := s.entries[slices.IndexFunc(s.entries, holdsSlot)]
			if s.queueTimer != nil {
				s.queueTimer.Stop()
			}
			s.queueTimer = s.later(s.limits.slotTime-time.Since(oldest.StartedAt), s.schedule)
			continue
		}
		if err := s.launch(e); err != nil {
			e.Status = control.JobFailed
			e.Detail = "it could not start: " + err.Error()
			e.EndedAt = now()
			e.forgetCommand()
			e.NeverStarted = true
			s.commit(e)
		}
	}
}
