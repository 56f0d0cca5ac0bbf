package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/disk"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fschange"
)

// minFreeBytes is what a disk must have free to count as no longer full.
const minFreeBytes = 1 << 20

// diagnosis is why the database cannot be written.
type diagnosis struct {
	cause *fault.Error
	// damage says that the file is corrupt. Nothing is then written until it is opened again.
	damage bool
}

// diagnose finds the fault of the database or its disk behind an error. It gives
// nil for any other error, such as a bad statement.
func (db *DB) diagnose(err error) *diagnosis {
	var code int
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code() & 0xff // the primary code, without its extension
	}
	pathErr, isPathErr := errors.AsType[*fs.PathError](err)
	onOwnFile := isPathErr && (pathErr.Path == db.path || pathErr.Path == db.logPath())
	ioFailed := onOwnFile || code == sqlite3.SQLITE_IOERR || code == sqlite3.SQLITE_CANTOPEN
	writeRefused := onOwnFile && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS))
	var cause *fault.Error
	switch {
	case code == sqlite3.SQLITE_BUSY, code == sqlite3.SQLITE_LOCKED:
		cause = fault.Errorf(fault.StateLocked, "the database %s is locked by another program", db.path).
			WithHint("Close that program.")
	case code == sqlite3.SQLITE_NOTADB, code == sqlite3.SQLITE_CORRUPT:
		return db.damage(err)
	case code == sqlite3.SQLITE_READONLY, writeRefused:
		cause = fault.Errorf(fault.Unavailable, "the database %s is read-only", db.path).
			WithHint("Let this user write to it, to the files beside it and to its folder.")
	case code == sqlite3.SQLITE_FULL, ioFailed && (fschange.IsDiskFull(err) || !db.hasRoom()):
		cause = fault.Errorf(fault.Unavailable,
			"the disk is full: there is no space to write the database %s", db.path).
			WithHint("Free some space on that disk.")
	case ioFailed:
		cause = fault.Errorf(fault.Unavailable, "the database %s cannot be used: %v", db.path, err).
			WithHint("Check that its disk is connected and sound, and that this user may write to its folder.")
	default:
		return nil
	}
	return &diagnosis{cause: cause}
}

func (db *DB) damage(evidence error) *diagnosis {
	return &diagnosis{damage: true, cause: DamageOf(db.path, evidence)}
}

const damagedPhrase = " is damaged: "

// DamageOf is the error for a damaged database, with a hint on how to recover.
func DamageOf(path string, evidence error) *fault.Error {
	failure := fault.Errorf(fault.Unavailable, "the database %s%s%v", path, damagedPhrase, evidence)
	afresh := "move " + filepath.Base(path) + "* out of that folder to start without tokens, grants and undo history."
	if taken := CopyFolderOf(path).Taken(); !taken.IsZero() {
		return failure.WithHint("Run `deskhand restore` to go back to the copy of %s. Or quit Deskhand and %s",
			taken.Format(time.DateTime), afresh)
	}
	return failure.WithHint("There is no copy of it yet. Quit Deskhand and %s", afresh)
}

// IsDamage reports whether an error is from DamageOf.
func IsDamage(err error) bool { return strings.Contains(err.Error(), damagedPhrase) }

func (db *DB) hasRoom() bool {
	usage, err := disk.Usage(filepath.Dir(db.path))
	return err != nil || usage.Free >= minFreeBytes
}

// noteError records the fault that an error shows, and returns it with its cause and
// remedy. Any other error is returned as it is.
func (db *DB) noteError(err error) error {
	if err == nil {
		return nil
	}
	if found := db.diagnose(err); found != nil {
		return db.setFault(found)
	}
	return err
}

// noteReadError is noteError for a read. A record that is not valid JSON counts as damage.
func (db *DB) noteReadError(err error) error {
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
		return db.Damaged(err)
	}
	return db.noteError(err)
}

// Damaged marks the database as damaged. Call it on reading data that Deskhand cannot have written.
func (db *DB) Damaged(evidence error) error { return db.setFault(db.damage(evidence)) }

// setFault makes found the current fault, unless that is damage or the same fault already.
func (db *DB) setFault(found *diagnosis) error {
	for {
		last := db.fault.Load()
		if last != nil && (last.damage || *last.cause == *found.cause) {
			break
		}
		if db.fault.CompareAndSwap(last, found) {
			db.OnFault(found.cause)
			break
		}
	}
	return new(*found.cause) // a copy, since the caller may reword it
}

// Fault says why writes have been failing, until Recheck finds that they work again.
func (db *DB) Fault() error {
	if found := db.fault.Load(); found != nil {
		return new(*found.cause)
	}
	return nil
}

// ErrEmptied is the damage of a database that has been cut to nothing, which SQLite takes for a new one.
var ErrEmptied = errors.New("it is empty")

func (db *DB) noticeEmptied() {
	if info, err := os.Stat(db.path); err == nil && info.Size() == 0 {
		_ = db.Damaged(ErrEmptied) // Fault gives it
	}
}

// Recheck notices an emptied file, and ends a fault if a write reaches the disk again.
func (db *DB) Recheck(ctx context.Context) {
	db.noticeEmptied()
	last := db.fault.Load()
	if last == nil || last.damage || !db.hasRoom() {
		return
	}
	err := db.WriteDurably(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec("PRAGMA application_id=0") // changes nothing, but forces a write
		return err
	})
	if err == nil && db.fault.CompareAndSwap(last, nil) {
		db.OnFault(nil)
	}
}

// Check reads the whole database from the disk, and reports damage.
func (db *DB) Check(ctx context.Context) error {
	db.noticeEmptied() // first, since SQLite would delete the log of an empty file
	if err := db.Fault(); err != nil && IsDamage(err) {
		return err
	}
	// A new connection, since the cache of an old one could hide a page that is damaged on disk.
	fresh, err := sql.Open("sqlite", db.source())
	if err != nil {
		return err
	}
	defer fresh.Close()
	var version int
	err = fresh.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version)
	if err == nil && version == 0 {
		return db.Damaged(ErrEmptied)
	}
	var verdict string
	if err := fresh.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return db.noteError(err)
	}
	if verdict != "ok" {
		return db.Damaged(fmt.Errorf("%.200q", verdict))
	}
	return nil
}
