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
	// maxQuickCopyBytes is the size up to which a database is copied at each quit too.
	maxQuickCopyBytes = 16 << 20
	// keptAfterLoss is how long the copy of a missing database is kept, before
	// a copy of the new database may replace it.
	keptAfterLoss = 3 * 24 * time.Hour
)

// Keeper looks after the database at one resolved path.
type Keeper struct {
	path   string
	copies store.CopyFolder
}

// New makes the Keeper of the database at path. It does not touch the disk.
func New(path string) Keeper { return Keeper{path, store.CopyFolderOf(path)} }

// restoreMarker is the file whose presence makes the next Open restore the copy.
func (k Keeper) restoreMarker() string { return k.copies.File("restore-wanted") }

// missingMarker is the file whose date says when the database was found missing.
func (k Keeper) missingMarker() string { return k.copies.File("database-was-missing") }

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
	if _, intact := k.copies.Withdrawals(); intact {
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
	return os.WriteFile(k.restoreMarker(), nil, 0o600)
}

// Open opens the database, after a restore if one was requested. wasUsed says
// that Deskhand has run here before, so that an empty file is damage.
func (k Keeper) Open(ctx context.Context, wasUsed bool) (*store.DB, error) {
	removeErr := os.Remove(k.restoreMarker())
	requested := removeErr == nil
	if requested {
		if err := k.restore(ctx); err != nil {
			return nil, err
		}
	}
	info, err := os.Stat(k.path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && k.Offer() != nil:
		_ = os.WriteFile(k.missingMarker(), nil, 0o600) // a new database can start without it
	case err == nil && info.Size() == 0 && wasUsed:
		return nil, store.DamageOf(k.path, store.ErrEmptied)
	}
	return store.Open(ctx, k.path)
}

// MissingFor is how long ago the database was found missing beside its copy, if it was.
func (k Keeper) MissingFor() (time.Duration, bool) {
	info, err := os.Stat(k.missingMarker())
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
	if info, err := os.Stat(k.path); err != nil || info.Size() > maxQuickCopyBytes {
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
