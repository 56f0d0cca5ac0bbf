package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/fault"
)

func create(t *testing.T) (*DB, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "A B (x86) é #1 100%.db")
	db, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return db, path
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	db, path := create(t)
	if _, err := db.Change(t.Context(), "PRAGMA user_version=999"); err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadFile(path)
	_, err := Open(t.Context(), path)
	after, _ := os.ReadFile(path)
	if fault.CodeOf(err) != fault.StateLocked || !strings.Contains(err.Error(), "newer") || len(before) == 0 ||
		!bytes.Equal(before, after) {
		t.Errorf("got %v", err)
	}
}

func TestLockedDatabaseNamesTheCause(t *testing.T) {
	db, path := create(t)
	defer db.Close()
	err := db.Write(t.Context(), func(*sql.Tx) error {
		_, err := Open(t.Context(), path)
		return err
	})
	if fault.CodeOf(err) != fault.StateLocked || !strings.Contains(err.Error(), "locked by another program") {
		t.Errorf("got %v", err)
	}
}

func TestDamagedDatabaseNamesTheCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	if err := os.WriteFile(path, bytes.Repeat([]byte("rubbish "), 999), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "is damaged") {
		t.Errorf("got %v", err)
	}
}

func TestWhatAFaultKeptOutIsWrittenFirstOnceItIsOver(t *testing.T) {
	db, _ := create(t)
	defer db.Close()
	var faults []error
	db.OnFault = func(err error) { faults = append(faults, err) }
	const adding = "INSERT INTO rules VALUES (?, '')"
	_, _ = db.Change(t.Context(), "PRAGMA query_only=1")
	owedErr := db.ChangeEventually(t.Context(), adding, "owed")
	_, refusedErr := db.Change(t.Context(), adding, "refused")
	db.Recheck(t.Context())
	if owedErr == nil || refusedErr == nil || !strings.Contains(fmt.Sprint(db.Fault()), "is read-only") {
		t.Fatalf("got %v and %v, and the fault is %v", owedErr, refusedErr, db.Fault())
	}

	_, _ = db.writer.ExecContext(t.Context(), "PRAGMA query_only=0")
	_, err := db.Change(t.Context(), adding, "later")
	db.Recheck(t.Context())
	var order string
	err = errors.Join(err, db.QueryRowContext(t.Context(), "SELECT group_concat(id ORDER BY rowid) FROM rules").
		Scan(&order), db.Fault())
	if err != nil || order != "owed,later" || len(faults) != 2 || faults[1] != nil {
		t.Errorf("it holds %s, after %v: %v", order, faults, err)
	}
}
