// Package store opens the one SQLite database and keeps its schema current.
// Each domain owns its tables; a change to them is a new numbered file in
// migrations/, and a released file is never edited.
package store

import (
	"context"
	"database/sql"
	"embed"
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

	pool           *sql.DB
	path           string
	damagedLogPath string
	copies         CopyFolder
	fault          atomic.Pointer[diagnosis]

	withdrawing sync.Mutex

	writing sync.Mutex
	writer  *sql.Conn
	// prepared holds the statements of Exec.
	prepared map[string]*sql.Stmt
	pending  []func(*sql.Tx) error
}

// Open opens or creates the database at path. One that a newer release wrote
// is refused untouched.
func Open(ctx context.Context, path string) (*DB, error) {
	db, err := OpenWithoutCopy(ctx, path)
	if err == nil {
		_ = db.copies.prepare() // Copy tries again, and reports it
	}
	return db, err
}

// OpenWithoutCopy is Open for a database that gets no copy.
func OpenWithoutCopy(ctx context.Context, path string) (*DB, error) {
	// SQLite keeps its log beside the real file.
	path, err := fspath.ResolveTyped(path)
	if err != nil {
		return nil, err
	}
	db := &DB{OnFault: func(error) {}, path: path, copies: CopyFolderOf(path), prepared: map[string]*sql.Stmt{}}
	if err := db.examineLog(); err != nil {
		return nil, db.noteError(err)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600) // SQLite would make it readable by all
	if err != nil {
		return nil, db.noteError(err)
	}
	_ = file.Close()
	db.pool, err = sql.Open("sqlite", db.source())
	if err != nil {
		return nil, err
	}
	db.pool.SetMaxOpenConns(4)
	db.pool.SetMaxIdleConns(4)
	db.writer, err = db.pool.Conn(ctx)
	if err == nil {
		err = db.migrate(ctx)
	}
	if err != nil {
		err = db.noteError(err)
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) source() string {
	path := url.URL{Path: "///" + strings.TrimPrefix(filepath.ToSlash(db.path), "/")}
	name := url.URL{
		Scheme:   "file",
		Opaque:   path.EscapedPath(),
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
	const pragmas = "PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=8388608"
	if _, err := db.writer.ExecContext(ctx, pragmas); err != nil {
		return err
	}
	// This runs even with nothing to migrate, so that a locked database is noticed now.
	return db.Write(ctx, func(tx *sql.Tx) error {
		for i, file := range files[version:] {
			script, err := migrations.ReadFile(file)
			if err != nil {
				return err
			}
			statements := fmt.Sprintf("%s;\nPRAGMA user_version=%d", script, version+i+1)
			if _, err := tx.ExecContext(ctx, statements); err != nil {
				return fmt.Errorf("%s: %w", file, err)
			}
		}
		return nil
	})
}

// Close closes the database.
func (db *DB) Close() error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if db.writer != nil {
		_ = db.catchUp(context.Background()) // if this fails, recovery finds the outcomes at the next start
		_ = db.writer.Close()
	}
	return db.pool.Close()
}
