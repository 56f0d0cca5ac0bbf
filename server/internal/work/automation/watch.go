package automation

import (
	"context"
	"slices"
	"strings"
	"time"

	"deskhand/server/control"
)

const (
	// A timer stands still during a sleep, so the wall clock is read this often.
	clockEvery  = 20 * time.Second
	healthEvery = 2 * time.Second
)

// poll checks a trigger once, and says how long to wait before the next time.
type poll func(context.Context) time.Duration

// watch starts polling a rule's trigger anew, or only stops it if the rule is off. s.mu is held.
func (s *Service) watch(r *rule) {
	if r.stopWatching != nil {
		r.stopWatching()
	}
	if !r.Enabled || s.life == nil {
		return
	}
	var check poll
	switch r.Spec.Trigger.Type {
	case Schedule:
		check = s.underLock(r, s.pollClock)
	case JobSucceeded, JobFailed:
		check = s.underLock(r, s.pollJobs)
	case HealthDegraded, HealthRecovered:
		check = s.pollHealth(r)
	case FileChange:
		check = (&fileWatch{Service: s, rule: r}).poll
	case Webhook:
		return
	}
	ctx, stop := context.WithCancel(s.life)
	wake := make(chan struct{}, 1)
	r.stopWatching, r.wake = stop, wake
	s.working.Go(func() {
		for ctx.Err() == nil {
			pause := check(ctx)
			select {
			case <-time.After(pause):
			case <-wake:
			case <-ctx.Done():
			}
		}
	})
}

func (r *rule) pollSoon() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (s *Service) underLock(r *rule, check func(*rule) time.Duration) poll {
	return func(ctx context.Context) time.Duration {
		s.mu.Lock()
		defer s.mu.Unlock()
		if ctx.Err() != nil {
			return 0
		}
		return check(r)
	}
}

// pollClock fires once, however many times have been missed.
func (s *Service) pollClock(r *rule) time.Duration {
	if now := time.Now(); !now.Before(r.NextAt) {
		var err error
		if r.NextAt, err = r.Spec.Trigger.next(now); err != nil {
			_ = s.setEnabled(r, false, err.Error()) // it is off, stored or not
			return 0
		}
		_, _ = s.fire(r, event{}, nil) // a failure goes into the rule's detail
	}
	return min(time.Until(r.NextAt), clockEvery)
}

// JobEnded has the rules look at the jobs. It does not block.
func (s *Service) JobEnded() {
	go func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, r := range s.rules {
			if kind := r.Spec.Trigger.Type; kind == JobSucceeded || kind == JobFailed {
				r.pollSoon()
			}
		}
	}()
}

// pollJobs also finds those that ended while Deskhand was not running.
func (s *Service) pollJobs(r *rule) time.Duration {
	trigger, seen := r.Spec.Trigger, r.Seen
	ended := slices.DeleteFunc(s.Jobs(), func(job control.Job) bool {
		failed := job.Status == control.JobFailed || job.Status == control.JobTimedOut ||
			job.Status == control.JobInterrupted
		fits := failed && trigger.Type == JobFailed ||
			job.Status == control.JobSucceeded && trigger.Type == JobSucceeded
		return !fits || job.Client != r.Client || job.EndedAt.Before(r.Since) ||
			!strings.Contains(job.Command, trigger.Contains)
	})
	r.Seen = nil
	for _, job := range ended {
		r.Seen = append(r.Seen, job.ID)
	}
	for _, job := range ended {
		if !slices.Contains(seen, job.ID) {
			e := event{JobID: job.ID, Status: job.Status, ExitCode: job.ExitCode}
			_, _ = s.fire(r, e, s.lineage(job.CreatedAt, job.CreatedAt)) // a failure goes into the rule's detail
		}
	}
	return time.Hour
}

func (s *Service) pollHealth(r *rule) poll {
	last := time.Now()
	return func(ctx context.Context) time.Duration {
		since := last
		last = time.Now()
		health := s.Health(ctx)
		return s.underLock(r, func(r *rule) time.Duration {
			unwell := health.Level != control.Healthy
			if unwell == r.Unwell {
				return healthEvery
			}
			r.Unwell = unwell
			if unwell == (r.Spec.Trigger.Type == HealthDegraded) {
				e := event{Level: health.Level, Summary: health.Summary}
				_, _ = s.fire(r, e, s.lineage(since, time.Now())) // a failure goes into the rule's detail
			} else {
				_ = s.save(r) // it is logged
			}
			return healthEvery
		})(ctx)
	}
}
