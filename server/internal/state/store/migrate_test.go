package store

import (
	"errors"
	"testing"

	"deskhand/server/testenv"
)

func TestMigrationTakesTheBasisFromOldFindings(t *testing.T) {
	want := map[string]string{
		"":                                     "",
		"It reported the error command_failed": "error",
		"The user settled it.":                 "user",
		"1 of its 2 changes were made.\nThe user settled it.":                                       "user",
		"/a/The user settled it. is neither as it was before, nor as the operation would leave it.": "",
		"It failed: It reported the error x":                                                        "",
	}
	db, path := create(t)
	for findings := range want {
		_, err := db.Change(t.Context(), `INSERT INTO journal
			(operation_id, client, tool, summary, call_key, state, runs, changes, source, undoable, evidence, undoes, started_at, findings)
			VALUES ('op', 'a', 't', '', '', 'done', 1, '[]', 'planned', 0, '', '', 1, ?)`, findings)
		testenv.Must(t, err)
	}
	_, err := db.Change(t.Context(), "ALTER TABLE journal DROP COLUMN basis; PRAGMA user_version=8")
	testenv.Must(t, errors.Join(err, db.Close()))

	db, err = Open(t.Context(), path)
	testenv.Must(t, err)
	defer db.Close()
	for findings, basis := range want {
		var got string
		testenv.Must(t, db.QueryRowContext(t.Context(), "SELECT basis FROM journal WHERE findings = ?", findings).
			Scan(&got))
		if got != basis {
			t.Errorf("%q has the basis %q, want %q", findings, got, basis)
		}
	}
}
