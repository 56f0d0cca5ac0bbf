package store

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"deskhand/server/internal/host/fs/atomicfile"
)

// CopyFolder holds the last good copy of a database, and what has been withdrawn from it since.
type CopyFolder string

// CopyFolderOf returns the CopyFolder of the database at a path.
func CopyFolderOf(path string) CopyFolder {
	return CopyFolder(filepath.Join(filepath.Dir(path), "database-copy"))
}

// File is the path of one of the folder's files.
func (f CopyFolder) File(name string) string { return filepath.Join(string(f), name) }

// Database is the path of the copy.
func (f CopyFolder) Database() string { return f.File("copy.db") }

func (f CopyFolder) withdrawals() string { return f.File("withdrawn.jsonl") }

// Taken is when the copy was made, or zero if there is none.
func (f CopyFolder) Taken() time.Time {
	info, err := os.Stat(f.Database())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// prepare starts the list of withdrawals before there is a copy, so that it misses none.
func (f CopyFolder) prepare() error {
	if !f.Taken().IsZero() {
		return nil
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	list, err := os.OpenFile(f.withdrawals(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return list.Close()
}

// Withdrawal is a right that has ended, and that no restore may bring back.
type Withdrawal struct {
	Table string `json:"table"`
	Name  string `json:"name,omitempty"`
	// Value tells this row from later ones of the same name. It is no secret.
	Value string `json:"value,omitempty"`
}

// Withdraw notes withdrawals outside the database. Call it before they are
// written there. If it cannot, it drops the list, and a restore then revokes everything.
func (db *DB) Withdraw(withdrawals ...Withdrawal) {
	db.withdrawing.Lock()
	defer db.withdrawing.Unlock()
	list, err := os.OpenFile(db.copies.withdrawals(), os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		encoder := json.NewEncoder(list)
		for _, withdrawal := range withdrawals {
			err = errors.Join(err, encoder.Encode(withdrawal))
		}
		err = errors.Join(err, list.Sync(), list.Close())
	}
	if err != nil {
		_ = os.Remove(db.copies.withdrawals()) // unlike a write, this works on a full disk
	}
}

// Withdrawals gives the list, or false if it is lost or damaged.
func (f CopyFolder) Withdrawals() (withdrawals []Withdrawal, intact bool) {
	list, err := os.Open(f.withdrawals())
	if err != nil {
		return nil, false
	}
	defer list.Close()
	lines := bufio.NewScanner(list)
	for lines.Scan() {
		var withdrawal Withdrawal
		if err := json.Unmarshal(lines.Bytes(), &withdrawal); err != nil {
			return nil, false
		}
		withdrawals = append(withdrawals, withdrawal)
	}
	return withdrawals, lines.Err() == nil
}

// Copy replaces the last good copy, if the database is sound.
func (db *DB) Copy(ctx context.Context) error {
	if err := db.Check(ctx); err != nil {
		return err
	}
	if err := db.Fault(); err != nil {
		return err
	}
	if _, intact := db.copies.Withdrawals(); !intact {
		if err := db.resetWithdrawals(); err != nil {
			return err
		}
	}
	staged := db.copies.File("copy.tmp")
	if err := db.copyTo(ctx, staged); err != nil {
		return errors.Join(err, os.Remove(staged))
	}
	return atomicfile.Install(staged, db.copies.Database())
}

// resetWithdrawals starts an empty list of withdrawals. It drops the old copy too,
// since that is not safe to restore with a list that lacks its withdrawals.
func (db *DB) resetWithdrawals() error {
	db.withdrawing.Lock()
	defer db.withdrawing.Unlock()
	for _, path := range []string{db.copies.Database(), db.copies.withdrawals()} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return db.copies.prepare()
}

func (db *DB) copyTo(ctx context.Context, path string) error {
	if err := os.WriteFile(path, nil, 0o600); err != nil { // SQLite would make it readable by all
		return err
	}
	reader, err := sql.Open("sqlite", db.source())
	if err != nil {
		return err
	}
	defer reader.Close()
	_, err = reader.ExecContext(ctx, "VACUUM INTO ?", path)
	return err
}
