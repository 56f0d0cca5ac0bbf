package store

import (
	"context"
	"database/sql"
)

// WriteEventually is Write for the record of what has already happened. If a fault of
// the database stops it, do is kept, and is run again before any later write is made.
func (db *DB) WriteEventually(ctx context.Context, do func(*sql.Tx) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	db.pending = append(db.pending, do)
	return db.catchUp(context.WithoutCancel(ctx))
}

// ChangeEventually is WriteEventually of one statement.
func (db *DB) ChangeEventually(ctx context.Context, statement string, args ...any) error {
	return db.WriteEventually(ctx, func(tx *sql.Tx) error {
		_, err := db.Exec(ctx, tx, statement, args...)
		return err
	})
}

// CatchUp makes the writes that WriteEventually has kept, for a reader that needs them.
func (db *DB) CatchUp(ctx context.Context) error {
	if db.fault.Load() == nil {
		return nil
	}
	db.writing.Lock()
	defer db.writing.Unlock()
	return db.catchUp(context.WithoutCancel(ctx))
}

// catchUp runs the pending writes in order, before every other write. One that
// fails for a fault of the database stays pending. db.writing is held.
func (db *DB) catchUp(ctx context.Context) error {
	if found := db.fault.Load(); found != nil && found.damage {
		return db.Fault()
	}
	for len(db.pending) > 0 {
		err := db.transact(ctx, db.pending[0])
		if err == nil || db.diagnose(err) == nil {
			db.pending = db.pending[1:]
		}
		if err != nil {
			return db.noteError(err)
		}
	}
	return nil
}
