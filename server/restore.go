package server

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/state/backup"
	"deskhand/server/internal/state/store"
)

func (s *Server) openDatabase(ctx context.Context) (err error) {
	if s.backup, err = backup.In(s.home); err != nil {
		return err
	}
	if s.options.Restore {
		if err := s.backup.Request(); err != nil {
			return err
		}
	}
	_, noKey := os.Stat(s.tokenKeyPath())
	if s.db, err = s.backup.Open(ctx, noKey == nil); err != nil {
		return err
	}
	s.onClose(s.db.Close)
	s.db.OnFault = s.reportFault
	return nil
}

func (s *Server) tokenKeyPath() string { return filepath.Join(s.home, "token.key") }

// offerRestore adds the way out to the error of a start that met a damaged database.
func (s *Server) offerRestore(err error) error {
	failure, ok := errors.AsType[*fault.Error](err)
	if !ok || !store.IsDamage(failure) {
		return err
	}
	if offer := s.backup.Offer(); offer != nil {
		return &control.RestorableError{Cause: failure, Copy: *offer, Request: s.backup.Request}
	}
	return err
}

func (s *Server) restoreRoutes(mux *api.Mux) {
	api.Handle(mux, "POST /restore", func(*http.Request) (api.Done, error) {
		if err := s.backup.Request(); err != nil {
			return api.Done{}, err
		}
		const forTheReply = 200 * time.Millisecond
		time.AfterFunc(forTheReply, s.wantRelaunch)
		return api.Done{}, nil
	})
}

// keepCopies copies the database daily, and at a quit.
func (s *Server) keepCopies() {
	report := func(ctx context.Context, err error) {
		if err != nil && ctx.Err() == nil {
			s.log.Error("the database could not be copied", "error", err)
		}
	}
	s.onClose(func() error {
		ctx := context.Background()
		s.activity.Flush(ctx)
		report(ctx, s.backup.CopyIfQuick(ctx, s.db))
		return nil
	})
	s.repeat(firstPrune, pruneEvery, func(ctx context.Context) { report(ctx, s.backup.CopyIfDue(ctx, s.db)) })
}

// databaseHealth is false if all is well.
func (s *Server) databaseHealth() (health control.Health, troubled bool) {
	refusal := s.db.Fault()
	since, wasMissing := s.backup.MissingFor()
	switch {
	case refusal != nil:
		health = problem(control.Unhealthy, "Changes are refused, since they cannot be recorded", refusal, control.RemedyStateFolder)
	case wasMissing && since < reportIsRecent:
		health = control.Health{
			Level: control.Degraded, Summary: "The database was missing",
			Detail: "Deskhand has started without tokens, grants and undo history.",
			Action: "If you did not mean that, `deskhand restore` goes back to the last good copy.",
		}
	default:
		return health, false
	}
	if refusal == nil || store.IsDamage(refusal) {
		if health.Copy = s.backup.Offer(); health.Copy != nil {
			health.Remedy = control.RemedyRestore
		}
	}
	return health, true
}
