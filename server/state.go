package server

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/access"
	"deskhand/server/internal/core/approval"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/backup"
	"deskhand/server/internal/state/folder"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/keyring"
	"deskhand/server/internal/state/logs"
	"deskhand/server/internal/state/results"
	"deskhand/server/internal/state/secrets"
	"deskhand/server/internal/state/store"
	"deskhand/server/internal/state/task"
	"deskhand/server/internal/state/undo"
)

// openFolder takes the state's folder, and opens the log and the config in it.
func (s *Server) openFolder(ctx context.Context) (err error) {
	shared := &s.shared
	if err := folder.MakePrivate(shared.Home); err != nil {
		return err
	}
	if shared.Home, err = fspath.ResolveTyped(shared.Home); err != nil {
		return err
	}
	lock, err := folder.Lock(ctx, shared.Home)
	if err != nil {
		return err
	}
	s.onClose(lock.Close)
	log := logs.Open(folder.LogDir(shared.Home), s.options.LogEcho, s.mask, shared.Events.Announcer(control.EventLog))
	s.onClose(log.Close)
	shared.Log = log.Logger
	shared.Config, err = config.Open(shared.Home, s.options.Flags)
	return err
}

// detector finds secrets, those of the user's own patterns among them.
func (s *Server) detector() secrets.Detector {
	if s.shared.Config == nil { // the log is opened first
		return secrets.Detector{}
	}
	return secrets.Detector{Custom: s.shared.Config.Current().SecretPatterns}
}

func (s *Server) mask(text string) string { return s.detector().Mask(text) }

// inHome is the path of a part of the state.
func (s *Server) inHome(name string) string { return filepath.Join(s.shared.Home, name) }

const tokenKeyName = "token.key"

func (s *Server) openDatabase(ctx context.Context) (err error) {
	if s.backup, err = backup.In(s.shared.Home); err != nil {
		return err
	}
	if s.options.Restore {
		if err := s.backup.Request(); err != nil {
			return err
		}
	}
	_, err = os.Stat(s.inHome(tokenKeyName))
	usedBefore := err == nil
	db, err := s.backup.Open(ctx, usedBefore)
	if err != nil {
		return err
	}
	s.onClose(db.Close)
	db.OnFault = func(cause error) {
		if cause != nil {
			s.shared.Log.Error("changes are refused", "why", cause)
		} else {
			s.shared.Log.Info("the database can be written again")
		}
		s.shared.Events.Publish(control.EventStatus)
	}
	s.shared.DB = db
	return nil
}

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

func (s *Server) openStores(ctx context.Context) (err error) {
	shared := &s.shared
	shared.Journal = journal.New(shared.DB)
	shared.Keyring = keyring.Open(shared.Home)
	s.activity = activity.New(shared.DB, shared.Log, shared.Events.Announcer(control.EventActivity))
	s.activity.Detector = s.detector
	s.onCloseDo(func() { s.activity.Flush(context.WithoutCancel(ctx)) })
	if shared.UndoStore, err = undo.Open(ctx, shared.DB, s.inHome("images")); err != nil {
		return err
	}
	if shared.Tasks, err = task.Open(ctx, shared.DB); err != nil {
		return err
	}
	shared.Results, err = results.New(s.inHome("results"))
	return err
}

// openClients opens the tokens, the grants and the questions that wait for the user.
func (s *Server) openClients(ctx context.Context) error {
	shared := &s.shared
	shared.Approvals = approval.NewDesk(shared.Events.Announcer(control.EventApprovals, control.EventStatus))
	shared.Config.OnChange(func() {
		shared.Approvals.Recheck()
		shared.Events.Publish(control.EventStatus)
	})
	tokens, err := access.OpenTokens(ctx, shared.DB, s.inHome(tokenKeyName),
		shared.Events.Announcer(control.EventClients))
	if err != nil {
		return err
	}
	grants, err := access.OpenGrants(ctx, shared.DB)
	if err != nil {
		return err
	}
	shared.Clients = &access.Manager{
		Tokens: tokens, Grants: grants, Approvals: shared.Approvals, Config: shared.Config, Log: shared.Log,
		OnRevoke: s.domains.Revoke, Places: access.FindPlaces(shared.Home),
	}
	return nil
}
