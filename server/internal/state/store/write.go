package store

import (
	"context"
	"database/sql"
	"errors"
	"os"
)

// Write runs do in a transaction that survives a crash of the program, and
// of the machine once a later one has been flushed. A cancelled ctx does not
// abandon it.
func (db *DB) Write(ctx context.Context, do func(*sql.Tx) error) error {
	return db.writeLocked(ctx, func(ctx context.Context) error { return db.transact(ctx, do) })
}

// writeLocked runs a write under the write lock, after the pending ones.
func (db *DB) writeLocked(ctx context.Context, write func(context.Context) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	ctx = context.WithoutCancel(ctx)
	if err := db.catchUp(ctx); err != nil {
		return err
	}
	return db.noteError(write(ctx))
}

// WriteDurably is Write, then Flush.
func (db *DB) WriteDurably(ctx context.Context, do func(*sql.Tx) error) error {
	if err := db.Write(ctx, do); err != nil {
		return err
	}
	return db.Flush()
}

// Flush puts every finished write on disk. It is what synchronous=FULL adds to
// a commit, done apart so that other writes and other flushes need not wait.
func (db *DB) Flush() error {
	// SQLite locks nothing in this file, so closing it drops no lock.
	log, err := os.OpenFile(db.logPath(), os.O_RDWR, 0)
	if err != nil {
		return db.noteError(err)
	}
	return db.noteError(errors.Join(flushData(log), log.Close()))
}

func (db *DB) transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := db.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after Commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// Exec runs a statement in a transaction of Write, and keeps it compiled for
// the next time. It is for the statements that run most often.
func (db *DB) Exec(ctx context.Context, tx *sql.Tx, statement string, args ...any) (sql.Result, error) {
	ctx = context.WithoutCancel(ctx)
	if db.prepared[statement] == nil {
		prepared, err := db.pool.PrepareContext(ctx, statement)
		if err != nil {
			return nil, err
		}
		db.prepared[statement] = prepared
	}
	return tx.StmtContext(ctx, db.prepared[statement]).ExecContext(ctx, args...)
}

// Change is Write of one statement. It returns how many rows that changed.
func (db *DB) Change(ctx context.Context, statement string, args ...any) (changed int64, _ error) {
	err := db.writeLocked(ctx, func(ctx context.Context) error {
		result, err := db.writer.ExecContext(ctx, statement, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// Shrink gives the space of dropped rows back to the disk.
func (db *DB) Shrink(ctx context.Context) error {
	return db.writeLocked(ctx, func(ctx context.Context) error {
		rows, err := db.writer.QueryContext(ctx, "PRAGMA incremental_vacuum")
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() { // each step frees a page
		}
		return rows.Err()
	})
}
