package job

import (
	"os"
	"runtime"
	"slices"
	"time"

	"deskhand/server/internal/host/process/spool"
	"deskhand/server/internal/state/checkpoint"
)

type limits struct {
	slots    int           // jobs that may hold a slot at once
	slotTime time.Duration // how long a running job holds its slot
	running  int           // commands at once, beyond which jobs stay queued
	queued   int
	hosted   int // scripts and the like at once

	spareTime time.Duration // how long an idle worker is kept

	age      time.Duration // of what has ended
	jobs     int
	commands int // those that ended within their call
	output   int64
}

var defaultLimits = limits{
	slots:     max(8, runtime.NumCPU()),
	slotTime:  30 * time.Second,
	running:   128,
	queued:    256,
	hosted:    16,
	spareTime: 2 * time.Minute,
	age:       7 * 24 * time.Hour,
	jobs:      1000,
	commands:  200,
	output:    1 << 30,
}

func (s *Service) prunePeriodically() {
	ticks := time.Tick(time.Minute)
	for {
		s.prune()
		select {
		case <-s.life.Done():
			return
		case <-ticks:
		}
	}
}

func (s *Service) prune() {
	if s.options.Checkpoints != nil {
		s.options.Checkpoints.Prune(s.CheckpointsInUse())
	}
	for _, id := range s.expire() {
		err := os.RemoveAll(s.folder(id))
		if err == nil {
			err = s.db.Write(s.life, s.table.Delete(id))
		}
		if err != nil { // the row stays, so the next start tries again
			s.options.Log.Warn("an old job could not be removed", "job", id, "error", err)
		}
	}
}

// CheckpointsInUse lists those of the commands that have not ended.
func (s *Service) CheckpointsInUse() (marks []checkpoint.Mark) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.entries {
		if e.Status.Active() {
			marks = append(append(marks, e.Checkpoint), e.AlsoKept...)
		}
	}
	return marks
}

// expire forgets what ended longest ago, until the rest is within the limits.
func (s *Service) expire() (ids []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ended := slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool {
		return e.Status.Active() || e.link != nil
	})
	slices.SortStableFunc(ended, func(a, b *entry) int { return a.EndedAt.Compare(b.EndedAt) })
	left, expired := s.limits, map[*entry]bool{}
	for _, e := range slices.Backward(ended) {
		places := &left.commands
		if e.Listed {
			places = &left.jobs
		}
		size := min(e.OutputBytes, spool.Cap)
		if *places == 0 || size > left.output || time.Since(e.EndedAt) > left.age {
			ids = append(ids, e.ID)
			expired[e] = true
			continue
		}
		*places--
		left.output -= size
	}
	s.entries = slices.DeleteFunc(s.entries, func(e *entry) bool { return expired[e] })
	return ids
}
