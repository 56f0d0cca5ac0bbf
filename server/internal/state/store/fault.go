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

// leastRoom is what a disk must have free to count as no longer full.
const leastRoom = 1 << 20

// trouble is why the database cannot be written.
type trouble struct {
	cause *fault.Error
	// damage stands until the file is opened again, and no write adds to it.
	damage bool
}

// diagnose gives nil for an error that is the caller's own.
func (db *DB) diagnose(err error) *trouble {
	var code int
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code() & 0xff
	}
	file, onFile := errors.AsType[*fs.PathError](err)
	onFile = onFile && (file.Path == db.path || file.Path == db.logPath())
	failing := onFile || code == sqlite3.SQLITE_IOERR || code == sqlite3.SQLITE_CANTOPEN
	switch {
	case code == sqlite3.SQLITE_BUSY, code == sqlite3.SQLITE_LOCKED:
		return &trouble{
			cause: fault.Errorf(fault.StateLocked, "the database %s is locked by another program", db.path).
				WithHint("Close that program."),
		}
	case code == sqlite3.SQLITE_NOTADB, code == sqlite3.SQLITE_CORRUPT:
		return db.damage(err)
	case code == sqlite3.SQLITE_READONLY, onFile && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)):
		return &trouble{cause: fault.Errorf(fault.Unavailable, "the database %s is read-only", db.path).
			WithHint("Let this user write to it, to the files beside it and to its folder.")}
	case code == sqlite3.SQLITE_FULL, failing && (fschange.IsDiskFull(err) || !db.hasRoom()):
		return &trouble{
			cause: fault.Errorf(fault.Unavailable,
				"the disk is full: there is no space to write the database %s", db.path).
				WithHint("Free some space on that disk."),
		}
	case failing:
		return &trouble{cause: fault.Errorf(fault.Unavailable, "the database %s cannot be used: %v", db.path, err).
			WithHint("Check that its disk is connected and sound, and that this user may write to its folder.")}
	}
	return nil
}

func (db *DB) damage(evidence error) *trouble {
	return &trouble{damage: true, cause: DamageOf(db.path, evidence)}
}

const isDamaged = " is damaged: "

// DamageOf is the error for a damaged database, with the way out.
func DamageOf(path string, evidence error) *fault.Error {
	failure := fault.Errorf(fault.Unavailable, "the database %s%s%v", path, isDamaged, evidence)
	afresh := "move " + filepath.Base(path) + "* out of that folder to start without tokens, grants and undo history."
	if taken := CopyFolderOf(path).Taken(); !taken.IsZero() {
		return failure.WithHint("Run `deskhand restore` to go back to the copy of %s. Or quit Deskhand and %s",
			taken.Format(time.DateTime), afresh)
	}
	return failure.WithHint("There is no copy of it yet. Quit Deskhand and %s", afresh)
}

// IsDamage reports whether an error is from DamageOf.
func IsDamage(err error) bool { return strings.Contains(err.Error(), isDamaged) }

func (db *DB) hasRoom() bool {
	usage, err := disk.Usage(filepath.Dir(db.path))
	return err != nil || usage.Free >= leastRoom
}

// note gives an error its cause and remedy, and keeps the fault that it shows.
func (db *DB) note(err error) error {
	if err == nil {
		return nil
	}
	if found := db.diagnose(err); found != nil {
		return db.keep(found)
	}
	return err
}

// noteRead is note for a read, in which only damage can garble a record.
func (db *DB) noteRead(err error) error {
	if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
		return db.Damaged(err)
	}
	return db.note(err)
}

// Damaged is for a reader that finds what nobody can have written.
func (db *DB) Damaged(evidence error) error { return db.keep(db.damage(evidence)) }

func (db *DB) keep(found *trouble) error {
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
	return new(*found.cause) // the caller may reword it
}

// Fault says why writes have been failing, until Recheck finds that over.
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
		_, err := tx.Exec("PRAGMA application_id=0") // as it was, but written anew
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
	// A connection of its own has no sound copy of a page in its cache.
	fresh, err := sql.Open("sqlite", db.source())
	if err != nil {
		return err
	}
	defer fresh.Close()
	var version int
	if err := fresh.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err == nil && version == 0 {
		return db.Damaged(ErrEmptied)
	}
	var verdict string
	if err := fresh.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return db.note(err)
	}
	if verdict != "ok" {
		return db.Damaged(fmt.Errorf("%.200q", verdict))
	}
	return nil
}
