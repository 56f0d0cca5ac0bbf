package store

import (
	"context"
	"database/sql"
)

// WriteEventually is Write for the record of what has already happened. If a
// trouble stops it, do is kept, and is run again before any later write is made.
func (db *DB) WriteEventually(ctx context.Context, do func(*sql.Tx) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	db.owed = append(db.owed, do)
	return db.catchUp(context.WithoutCancel(ctx))
}

// ChangeEventually is WriteEventually of one statement.
func (db *DB) ChangeEventually(ctx context.Context, statement string, args ...any) error {
	return db.WriteEventually(ctx, func(tx *sql.Tx) error {
		_, err := db.Exec(ctx, tx, statement, args...)
		return err
	})
}

// CatchUp makes the writes that are owed, for a reader that needs them.
func (db *DB) CatchUp(ctx context.Context) error {
	if db.fault.Load() == nil {
		return nil
	}
	db.writing.Lock()
	defer db.writing.Unlock()
	return db.catchUp(context.WithoutCancel(ctx))
}

// catchUp precedes every write. db.writing is held.
func (db *DB) catchUp(ctx context.Context) error {
	if found := db.fault.Load(); found != nil && found.damage {
		return db.Fault()
	}
	for len(db.owed) > 0 {
		err := db.transact(ctx, db.owed[0])
		if err == nil || db.diagnose(err) == nil {
			db.owed = db.owed[1:]
		}
		if err != nil {
			return db.note(err)
		}
	}
	return nil
}
