package server

import (
	"context"
	"log/slog"
	"path/filepath"

	"deskhand/server/control"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/approval"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/serve/panel"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/backup"
	"deskhand/server/internal/state/folder"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/keyring"
	"deskhand/server/internal/state/logs"
	"deskhand/server/internal/state/recovery"
	"deskhand/server/internal/state/results"
	"deskhand/server/internal/state/secrets"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/undo"
)

// services are the parts that the domains share.
type services struct {
	home      string // resolved
	events    api.Events
	log       *slog.Logger
	config    *config.Live
	db        *store.DB
	backup    backup.Keeper
	journal   *journal.Journal
	images    *undo.Store
	results   *results.Store
	activity  *activity.Record
	tokens    *access.Tokens
	grants    *access.Grants
	panelKeys *panel.Keys
	approvals *approval.Desk
	catalog   *catalog.Catalog
	recovery  *recovery.Service
	keyring   *keyring.Ring
}

func (s *services) publish(event control.Event) { s.events.Publish(event) }

// detector finds secrets, those of the user's own patterns among them.
func (s *services) detector() secrets.Detector {
	if s.config == nil { // the log is opened first
		return secrets.Detector{}
	}
	return secrets.Detector{Custom: s.config.Current().SecretPatterns}
}

func (s *services) reportFault(cause error) {
	if cause != nil {
		s.log.Error("changes are refused", "why", cause)
	} else {
		s.log.Info("the database can be written again")
	}
	s.publish(control.EventStatus)
}

// announcing returns a function that publishes events.
func (s *services) announcing(events ...control.Event) func() {
	return func() {
		for _, event := range events {
			s.publish(event)
		}
	}
}

func (s *Server) openState(ctx context.Context, home string) (err error) {
	if err := folder.MakePrivate(home); err != nil {
		return err
	}
	if s.home, err = fspath.ResolveTyped(home); err != nil {
		return err
	}
	lock, err := folder.Lock(ctx, s.home)
	if err != nil {
		return err
	}
	s.onClose(lock.Close)
	log := logs.Open(folder.LogDir(s.home), s.options.LogEcho, func(text string) string { return s.detector().Mask(text) }, s.announcing(control.EventLog))
	s.log = log.Logger
	s.onClose(log.Close)
	if s.config, err = config.Open(s.home, s.options.Flags); err != nil {
		return err
	}
	if err := s.openDatabase(ctx); err != nil {
		return err
	}
	s.journal = journal.New(s.db)
	s.keyring = keyring.Open(s.home)
	s.approvals = approval.NewDesk(s.announcing(control.EventApprovals, control.EventStatus))
	s.activity = activity.New(s.db, s.log, s.announcing(control.EventActivity))
	s.activity.Detector = s.detector
	s.onClose(func() error {
		s.activity.Flush(context.WithoutCancel(ctx))
		return nil
	})
	s.config.OnChange(func() {
		s.approvals.Recheck()
		s.publish(control.EventStatus)
	})
	if s.images, err = undo.Open(ctx, s.db, filepath.Join(s.home, "images")); err != nil {
		return err
	}
	if s.results, err = results.New(filepath.Join(s.home, "results")); err != nil {
		return err
	}
	if s.tokens, err = access.OpenTokens(ctx, s.db, s.tokenKeyPath(), s.announcing(control.EventClients)); err != nil {
		return err
	}
	if s.panelKeys, err = panel.OpenKeys(ctx, s.db); err != nil {
		return err
	}
	s.grants, err = access.OpenGrants(ctx, s.db)
	return err
}
