package store

import (
	"database/sql"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"deskhand/server/testenv"
)

// migratedFrom opens a database that was filled in an earlier format.
func migratedFrom(t *testing.T, version int, fill func(old *sql.DB)) *DB {
	path := filepath.Join(t.TempDir(), "db")
	old, err := sql.Open("sqlite", path)
	testenv.Must(t, err)
	files, err := fs.Glob(migrations, "migrations/*.sql")
	testenv.Must(t, err)
	for _, file := range files[:version] {
		script, err := migrations.ReadFile(file)
		testenv.Must(t, err)
		_, err = old.Exec(fmt.Sprintf("%s;\nPRAGMA user_version=%d", script, version))
		testenv.Must(t, err)
	}
	fill(old)
	testenv.Must(t, old.Close())
	db, err := Open(t.Context(), path)
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, db.Close()) })
	return db
}

type oldStep struct {
	operationID, client, undoes, findings string
	minute                                int
}

func insertStep(t *testing.T, old *sql.DB, step oldStep) {
	_, err := old.Exec(`INSERT INTO journal (operation_id, client, tool, summary, call_key, state, runs, changes,
		source, undoable, evidence, undoes, started_at, findings)
		VALUES (?, ?, 't', '', '', 'done', 1, '[]', 'planned', 0, '', ?, ?, ?)`,
		step.operationID, step.client, step.undoes, step.minute*60_000, step.findings)
	testenv.Must(t, err)
}

func wantRows(t *testing.T, db *DB, query, want string) {
	t.Helper()
	rows, err := Rows(t.Context(), db, func(rows *sql.Rows) (text string, err error) {
		err = rows.Scan(&text)
		return text, err
	}, query)
	if got := strings.Join(rows, " "); err != nil || got != want {
		t.Errorf("%s\ngives %q, %v\nwant  %q", query, got, err, want)
	}
}

func TestMigrationGroupsOldOperationsIntoTasks(t *testing.T) {
	db := migratedFrom(t, 9, func(old *sql.DB) {
		for _, step := range []oldStep{
			{operationID: "a", client: "one", minute: 1},
			{operationID: "b", client: "other", minute: 2},
			{operationID: "c", client: "one", minute: 15},
			{operationID: "d", client: "one", minute: 31},
			{operationID: "c", client: "one", minute: 60}, // what its job changed
			{operationID: "undo", client: "user", minute: 70, undoes: "b"},
			{operationID: "redo", client: "user", minute: 71, undoes: "undo"},
		} {
			insertStep(t, old, step)
		}
		_, err := old.Exec(`INSERT INTO workflow_attempts VALUES
			('wf', 1, '{"tool": "code_execution", "operation_id": "a", "data": {"changes": [{"operation_id": "c"}]}}'),
			('wf', 2, '{"slot": {"undo": true, "of": 1, "part": 1}, "state": "completed"}')`)
		testenv.Must(t, err)
	})
	wantRows(t, db, `SELECT operation_id || ':' || task_id FROM journal ORDER BY seq`,
		"a:task_1 b:task_2 c:task_1 d:task_4 c:task_1 undo:task_2 redo:task_2")
	wantRows(t, db, `SELECT id || ':' || client FROM tasks ORDER BY id`, "task_1:one task_2:other task_4:one")
	wantRows(t, db, `SELECT DISTINCT operation_id FROM journal WHERE parent_id = 'a'`, "c")
	wantRows(t, db, `SELECT record FROM workflow_attempts WHERE seq = 2`,
		`{"slot":{"undo":true,"of":1},"state":"queued"}`)
}

func TestMigrationTakesTheBasisFromOldFindings(t *testing.T) {
	want := map[string]string{
		"":                                     "",
		"It reported the error command_failed": "error",
		"The user settled it.":                 "user",
		"1 of its 2 changes were made.\nThe user settled it.":                                       "user",
		"/a/The user settled it. is neither as it was before, nor as the operation would leave it.": "",
		"It failed: It reported the error x":                                                        "",
	}
	db := migratedFrom(t, 8, func(old *sql.DB) {
		for findings := range want {
			insertStep(t, old, oldStep{operationID: "op", findings: findings})
		}
	})
	for findings, basis := range want {
		var got string
		testenv.Must(t, db.QueryRowContext(t.Context(), "SELECT basis FROM journal WHERE findings = ?", findings).
			Scan(&got))
		if got != basis {
			t.Errorf("%q has the basis %q, want %q", findings, got, basis)
		}
	}
}
