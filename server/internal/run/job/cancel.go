package job

import (
	"context"
	"errors"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// Cancel ends a command's whole tree, and returns once it has gone.
func (s *Service) Cancel(ctx context.Context, id string) (Record, error) {
	e, err := s.lookup(id)
	if err != nil {
		return Record{}, err
	}
	return s.cancel(ctx, e)
}

// CancelOperations ends the jobs that operations have started, and logs any that does not end.
func (s *Service) CancelOperations(ctx context.Context, operationIDs ...string) {
	for _, id := range operationIDs {
		started, found := s.OfOperation(id)
		if !found {
			continue
		}
		if _, err := s.Cancel(ctx, started.ID); err != nil {
			s.options.Log.Warn("a job did not end", "job", started.ID, "error", err)
		}
	}
}

// CancelAll ends every active job, and returns them.
func (s *Service) CancelAll(ctx context.Context) ([]control.Job, error) {
	s.mu.Lock()
	active := slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool { return !e.Listed || hasEnded(e) })
	for _, e := range active { // all at once, so that the end of one starts no other
		s.requestEnd(e)
	}
	s.mu.Unlock()
	ended := []control.Job{}
	var failures error
	for _, e := range active {
		record, err := s.cancel(ctx, e)
		ended = append(ended, record.Job)
		failures = errors.Join(failures, err)
	}
	return ended, failures
}

func (s *Service) requestEnd(e *entry) {
	switch {
	case e.halt != nil:
		e.halt(context.Canceled)
	case e.link != nil:
		e.link.Cancel()
	case e.Status == control.JobQueued:
		e.Status = control.JobCancelled
		e.EndedAt = now()
		e.forgetCommand()
		s.commit(e)
	case e.Status == control.JobOrphaned && !e.cancelled:
		e.cancelled = true
		go e.Family.End()
	}
}

func (s *Service) cancel(ctx context.Context, e *entry) (Record, error) {
	s.mu.Lock()
	s.requestEnd(e)
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, endTimeout)
	defer cancel()
	record, err := s.await(ctx, e, func(e *entry) bool { return hasEnded(e) && !e.Lingering })
	if errors.Is(err, context.DeadlineExceeded) {
		err = fault.Errorf(fault.Timeout, "%s was told to end, but has not yet", record.ID).
			WithHint("Look again in a moment. " +
				"A process that runs as another user, as under sudo, cannot be ended from here.")
	}
	return record, err
}

// Input types into an interactive job's terminal.
func (s *Service) Input(id, text string) error {
	e, err := s.lookup(id)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.link == nil || e.Status != control.JobRunning {
		return fault.Errorf(fault.Conflict, "%s takes no input: it is %s", id, e.Status)
	}
	e.link.Input(text)
	return nil
}
