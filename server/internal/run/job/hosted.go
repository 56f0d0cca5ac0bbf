package job

import (
	"cmp"
	"context"
	"errors"
	"os"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/process/spool"
)

// Work is a job that Deskhand does itself, such as a script. Unlike a command
// it ends with Deskhand, and it is never begun again.
type Work func(ctx context.Context, output *Output) error

// interruption is why work was cut short.
type interruption string

func (i interruption) Error() string { return string(i) }

const (
	errStopped = interruption("Deskhand was stopped")
	errCrashed = interruption("Deskhand was killed or the computer shut down")
)

// Output is where Work prints. It is for one goroutine.
type Output struct {
	service *Service
	entry   *entry
	spool   *spool.Writer
}

func (o *Output) Write(data []byte) (int, error) {
	n, err := o.spool.Write(data)
	o.service.mu.Lock()
	defer o.service.mu.Unlock()
	o.entry.OutputBytes += int64(n)
	o.entry.notify()
	return n, err
}

// Explain says why the job is still running, or with "" no longer.
func (o *Output) Explain(detail string) {
	o.service.mu.Lock()
	defer o.service.mu.Unlock()
	o.entry.Detail = detail
	o.service.announce(o.entry)
}

// Host is Run for Work. It also goes on as a job if ctx is cancelled with
// context.DeadlineExceeded as the cause.
func (s *Service) Host(ctx context.Context, request Request, work Work) (Record, error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return Record{}, ctx.Err()
	}
	e := newEntry(request)
	e.Hosted = true
	e.Status = control.JobRunning
	e.StartedAt = e.CreatedAt
	e.forgetCommand()
	if err := s.beginHosted(e, work); err != nil {
		return Record{}, err
	}
	return s.waitOrPromote(ctx, e, true)
}

func (s *Service) beginHosted(e *entry, work Work) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.count(func(e *entry) bool { return e.halt != nil }) >= s.limits.hosted {
		return fault.Errorf(fault.Busy, "%d scripts and other long calls are running already", s.limits.hosted).
			WithHint("Wait for some, or cancel them.")
	}
	writer, err := s.recordHosted(e)
	if err != nil {
		return err
	}
	ctx, halt := context.WithCancelCause(s.life)
	e.halt = halt
	s.entries = append(s.entries, e)
	s.running.Go(func() {
		defer halt(nil)
		err := work(ctx, &Output{service: s, entry: e, spool: writer})
		_ = writer.Close() // its writes have been checked
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.finishHosted(e, err)
	})
	return nil
}

// recordHosted stores the record last, or the next start would take work that never ran for interrupted.
func (s *Service) recordHosted(e *entry) (*spool.Writer, error) {
	if err := s.life.Err(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.folder(e.ID), 0o700); err != nil {
		return nil, err
	}
	writer, err := spool.Create(s.OutputPath(e.ID))
	if err != nil {
		return nil, err
	}
	if err := s.save(e, false); err != nil {
		return nil, errors.Join(err, writer.Close(), os.RemoveAll(s.folder(e.ID)))
	}
	return writer, nil
}

// finishHosted records the end of hosted work.
func (s *Service) finishHosted(e *entry, err error) {
	e.halt = nil
	e.EndedAt = now()
	e.Detail = ""
	why, interrupted := errors.AsType[interruption](err)
	switch {
	case err == nil:
		e.Status = control.JobSucceeded
	case interrupted: // its call may have got no reply, so it must be there to find
		e.Status = control.JobInterrupted
		e.Detail = string(why)
		e.Listed = true
	case errors.Is(err, context.Canceled):
		e.Status = control.JobCancelled
	case fault.CodeOf(err) == fault.Timeout:
		e.Status = control.JobTimedOut
	default:
		e.Status = control.JobFailed
	}
	s.commit(e)
}

// Interrupt ends all hosted work, as the user's Stop does. Commands go on.
func (s *Service) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if e.halt != nil {
			e.halt(errStopped)
		}
	}
}
