package server

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	configEvery = 2 * time.Second
	firstPrune  = 30 * time.Second
	pruneEvery  = time.Hour
	firstCheck  = 10 * time.Minute
	checkEvery  = 24 * time.Hour
)

// keepHouse notices edits of the config while no call does, looks after the
// database, and keeps the stores to their limits.
func (s *Server) keepHouse() {
	s.repeat(configEvery, configEvery, func(ctx context.Context) {
		s.config.Current()
		s.db.Recheck(ctx)
	})
	s.keepCopies()
	s.repeat(firstCheck, checkEvery, func(ctx context.Context) { _ = s.db.Check(ctx) }) // health tells
	s.repeat(firstPrune, pruneEvery, func(ctx context.Context) {
		err := errors.Join(s.journal.Prune(ctx), s.images.Prune(ctx), s.activity.Prune(ctx), s.results.Prune(), s.workflows.Prune(ctx), s.loops.Prune(ctx), s.db.Shrink(ctx))
		if err != nil && ctx.Err() == nil {
			s.log.Error("old records could not be dropped", "error", err)
		}
	})
}

// repeat runs a chore until Close.
func (s *Server) repeat(first, every time.Duration, chore func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for timer := time.NewTimer(first); ; timer.Reset(every) {
			select {
			case <-timer.C:
				chore(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
	s.onClose(func() error {
		cancel()
		running.Wait()
		return nil
	})
}
