// Package store opens the one SQLite database and keeps its schema current.
// Each domain owns its tables; a change to them is a new numbered file in
// migrations/, and a released file is never edited.
package store

import (
	"context"
	"database/sql"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
)

//go:embed migrations/*.sql
var migrations embed.FS

// DB is the database. Writes go through Write or WriteDurably, one at a time.
// The errors of a full disk, or of a read-only or damaged file, name the remedy.
type DB struct {
	// OnFault hears of each new fault, and with nil of its end. It must not
	// block. Set it before the database is shared.
	OnFault func(error)

	pool    *sql.DB
	path    string
	keptLog string
	copies  CopyFolder
	fault   atomic.Pointer[trouble]

	withdrawing sync.Mutex

	writing sync.Mutex
	writer  *sql.Conn
	// prepared holds the statements of Exec.
	prepared map[string]*sql.Stmt
	owed     []func(*sql.Tx) error
}

// Open opens or creates the database at path. One that a newer release wrote
// is refused untouched.
func Open(ctx context.Context, path string) (*DB, error) {
	db, err := OpenAlone(ctx, path)
	if err == nil {
		_ = db.copies.prepare() // Copy tries again, and reports it
	}
	return db, err
}

// OpenAlone is Open for a database that gets no copy.
func OpenAlone(ctx context.Context, path string) (*DB, error) {
	// SQLite keeps its log beside the real file.
	path, err := fspath.ResolveTyped(path)
	if err != nil {
		return nil, err
	}
	db := &DB{OnFault: func(error) {}, path: path, copies: CopyFolderOf(path), prepared: map[string]*sql.Stmt{}}
	if err := db.examineLog(); err != nil {
		return nil, db.note(err)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600) // SQLite would make it readable by all
	if err != nil {
		return nil, db.note(err)
	}
	_ = file.Close()
	if db.pool, err = sql.Open("sqlite", db.source()); err != nil {
		return nil, err
	}
	db.pool.SetMaxOpenConns(4)
	db.pool.SetMaxIdleConns(4)
	if db.writer, err = db.pool.Conn(ctx); err == nil {
		err = db.migrate(ctx)
	}
	if err != nil {
		err = db.note(err)
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) source() string {
	name := url.URL{
		Scheme:   "file",
		Opaque:   (&url.URL{Path: "///" + strings.TrimPrefix(filepath.ToSlash(db.path), "/")}).EscapedPath(),
		RawQuery: "_pragma=busy_timeout(3000)&_pragma=synchronous(NORMAL)&_txlock=immediate",
	}
	return name.String()
}

func (db *DB) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := db.writer.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	if version > len(files) {
		return fault.Errorf(fault.StateLocked,
			"the database %s was written by a newer Deskhand (format %d; this one knows up to %d)",
			db.path, version, len(files)).
			WithHint("Install the newer version again. The database has not been touched.")
	}
	if _, err := db.writer.ExecContext(ctx,
		"PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=8388608"); err != nil {
		return err
	}
	// It runs with nothing to migrate too, to find a database that is locked.
	return db.Write(ctx, func(tx *sql.Tx) error {
		for i, file := range files[version:] {
			script, err := migrations.ReadFile(file)
			if err != nil {
				return err
			}
			if _, err := tx.ExecContext(ctx,
				fmt.Sprintf("%s;\nPRAGMA user_version=%d", script, version+i+1)); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
		return nil
	})
}

// Write runs do in a transaction that survives a crash of the program, and
// of the machine once a later one has been flushed. A cancelled ctx does not
// abandon it.
func (db *DB) Write(ctx context.Context, do func(*sql.Tx) error) error {
	return db.alone(ctx, func(ctx context.Context) error { return db.transact(ctx, do) })
}

// alone runs a write when it is its turn.
func (db *DB) alone(ctx context.Context, write func(context.Context) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	ctx = context.WithoutCancel(ctx)
	if err := db.catchUp(ctx); err != nil {
		return err
	}
	return db.note(write(ctx))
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
		return db.note(err)
	}
	return db.note(errors.Join(flushData(log), log.Close()))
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
// the next time. It is for those that every change needs.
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
	err := db.alone(ctx, func(ctx context.Context) error {
		result, err := db.writer.ExecContext(ctx, statement, args...)
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// Close closes the database.
func (db *DB) Close() error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if db.writer != nil {
		_ = db.catchUp(context.Background()) // or else recovery does
		_ = db.writer.Close()
	}
	return db.pool.Close()
}

// Row is the one row that a query gives.
type Row struct {
	db  *DB
	row *sql.Row
}

// QueryRowContext is that of database/sql.
func (db *DB) QueryRowContext(ctx context.Context, query string, args ...any) Row {
	return Row{db, db.pool.QueryRowContext(ctx, query, args...)}
}

// Scan is that of database/sql.
func (r Row) Scan(into ...any) error { return r.db.noteRead(r.row.Scan(into...)) }

// Rows runs a query and collects what scan makes of each row.
func Rows[T any](
	ctx context.Context,
	db *DB,
	scan func(*sql.Rows) (T, error),
	query string,
	args ...any,
) (_ []T, err error) {
	defer func() { err = db.noteRead(err) }()
	rows, err := db.pool.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	items := []T{}
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// Records runs a query for one column of JSON, and decodes each row.
func Records[T any](ctx context.Context, db *DB, query string, args ...any) ([]*T, error) {
	return Rows(ctx, db, func(rows *sql.Rows) (*T, error) {
		var encoded []byte
		if err := rows.Scan(&encoded); err != nil {
			return nil, err
		}
		record := new(T)
		return record, json.Unmarshal(encoded, record)
	}, query, args...)
}

// Shrink gives the space of dropped rows back to the disk.
func (db *DB) Shrink(ctx context.Context) error {
	return db.alone(ctx, func(ctx context.Context) error {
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
