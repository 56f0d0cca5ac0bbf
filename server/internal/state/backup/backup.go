// Package backup copies the database daily, and restores that copy without
// bringing back a right that was withdrawn or repeating work that was done.
package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/store"
)

const (
	copyEvery = 24 * time.Hour
	// A database that is no larger is copied at each quit too.
	quickToCopy = 16 << 20
	// So long a new database does not replace the copy of one that has gone.
	keptAfterLoss = 3 * 24 * time.Hour
)

// Keeper looks after the database at one resolved path.
type Keeper struct {
	path   string
	copies store.CopyFolder
}

// New touches nothing.
func New(path string) Keeper { return Keeper{path, store.CopyFolderOf(path)} }

func (k Keeper) wantedMark() string { return k.copies.File("restore-wanted") }

func (k Keeper) lossMark() string { return k.copies.File("database-was-missing") }

// Offer describes the copy, or is nil if there is none.
func (k Keeper) Offer() *control.DatabaseCopy {
	taken := k.copies.Taken()
	if taken.IsZero() {
		return nil
	}
	when := taken.Format("2 January 2006, 15:04")
	loses := "A restore loses what was recorded after " + when +
		": newer tokens, grants, undo history, activity, notes, workflows and rules. " +
		"Workflows and jobs that were waiting then are cancelled. Your files and settings are not touched, "
	if _, whole := k.copies.Withdrawals(); whole {
		return &control.DatabaseCopy{Taken: taken, Loses: loses + "and what you have revoked stays revoked."}
	}
	return &control.DatabaseCopy{
		Taken: taken,
		Loses: loses + "but all tokens, grants and rules are revoked, since the list of revoked ones is lost.",
	}
}

// Request makes the next Open restore the copy.
func (k Keeper) Request() error {
	if k.Offer() == nil {
		return fault.Errorf(fault.NotFound, "there is no copy of the database yet").
			WithHint("Quit Deskhand, and move %s* out of its folder to start without tokens, grants and undo history.",
				filepath.Base(k.path))
	}
	return os.WriteFile(k.wantedMark(), nil, 0o600)
}

// Open opens the database, after a restore if one was requested. wasUsed says that it cannot be new.
func (k Keeper) Open(ctx context.Context, wasUsed bool) (*store.DB, error) {
	if os.Remove(k.wantedMark()) == nil {
		if err := k.restore(ctx); err != nil {
			return nil, err
		}
	}
	switch info, err := os.Stat(k.path); {
	case errors.Is(err, fs.ErrNotExist) && k.Offer() != nil:
		_ = os.WriteFile(k.lossMark(), nil, 0o600) // a new database can start without it
	case err == nil && info.Size() == 0 && wasUsed:
		return nil, store.DamageOf(k.path, store.ErrEmptied)
	}
	return store.Open(ctx, k.path)
}

// MissingFor is how long ago the database was found missing beside its copy, if it was.
func (k Keeper) MissingFor() (time.Duration, bool) {
	info, err := os.Stat(k.lossMark())
	if err != nil {
		return 0, false
	}
	return time.Since(info.ModTime()), true
}

// CopyIfDue makes the daily copy.
func (k Keeper) CopyIfDue(ctx context.Context, db *store.DB) error {
	if time.Since(k.copies.Taken()).Abs() < copyEvery {
		return nil
	}
	return k.copy(ctx, db)
}

// CopyIfQuick makes a copy unless that would hold up a quit.
func (k Keeper) CopyIfQuick(ctx context.Context, db *store.DB) error {
	if info, err := os.Stat(k.path); err != nil || info.Size() > quickToCopy {
		return err
	}
	return k.copy(ctx, db)
}

func (k Keeper) copy(ctx context.Context, db *store.DB) error {
	if since, wasMissing := k.MissingFor(); wasMissing && since < keptAfterLoss {
		return nil
	}
	return db.Copy(ctx)
}

// In returns the Keeper of the database in a home.
func In(home string) (Keeper, error) {
	path, err := fspath.ResolveTyped(filepath.Join(home, "deskhand.db"))
	return New(path), err
}
