package server

import (
	"context"
	"errors"
	"time"

	"deskhand/server/internal/host/process/periodic"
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
	db := s.shared.DB
	s.repeat(configEvery, configEvery, func(ctx context.Context) {
		s.shared.Config.Current()
		db.Recheck(ctx)
	})
	s.keepCopies()
	s.repeat(firstCheck, checkEvery, func(ctx context.Context) { _ = db.Check(ctx) }) // health tells
	s.repeat(firstPrune, pruneEvery, s.prune)
}

func (s *Server) prune(ctx context.Context) {
	err := errors.Join(
		s.shared.Journal.Prune(ctx),
		s.shared.UndoStore.Prune(ctx),
		s.activity.Prune(ctx),
		s.shared.Results.Prune(),
		s.domains.Prune(ctx),
		s.shared.DB.Shrink(ctx),
	)
	if err != nil && ctx.Err() == nil {
		s.shared.Log.Error("old records could not be dropped", "error", err)
	}
}

// keepCopies copies the database daily, and at a quit.
func (s *Server) keepCopies() {
	report := func(ctx context.Context, err error) {
		if err != nil && ctx.Err() == nil {
			s.shared.Log.Error("the database could not be copied", "error", err)
		}
	}
	s.onCloseDo(func() {
		ctx := context.Background()
		s.activity.Flush(ctx)
		report(ctx, s.backup.CopyIfQuick(ctx, s.shared.DB))
	})
	s.repeat(firstPrune, pruneEvery, func(ctx context.Context) { report(ctx, s.backup.CopyIfDue(ctx, s.shared.DB)) })
}

// repeat runs a chore until Close.
func (s *Server) repeat(first, every time.Duration, chore func(context.Context)) {
	s.onCloseDo(periodic.Start(first, every, chore))
}
