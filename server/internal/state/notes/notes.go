// Package notes stores what agents want to remember of each project.
package notes

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/store"
)

// The limits. A project's notes fit one reply.
const (
	maxProjects = 1000
	maxNotes    = 100
	maxBytes    = 12_000
)

// Store is safe for concurrent use.
type Store struct{ db *store.DB }

// New makes a Store.
func New(db *store.DB) *Store { return &Store{db} }

const selectOne = "SELECT record, operation_id FROM memory WHERE key = ?"

type scanner interface{ Scan(...any) error }

func scan(row scanner) (memory control.Memory, operationID string, _ error) {
	var record []byte
	err := row.Scan(&record, &operationID)
	if err == nil {
		err = json.Unmarshal(record, &memory)
	}
	return memory, operationID, err
}

func scanProject(row scanner, project string) (control.Memory, string, error) {
	memory, operationID, err := scan(row)
	if errors.Is(err, sql.ErrNoRows) {
		return control.Memory{Project: project, Notes: []control.Note{}}, "", nil
	}
	return memory, operationID, err
}

// Get gives a project's notes, and the operation that last changed them.
func (s *Store) Get(ctx context.Context, project string) (_ control.Memory, operationID string, _ error) {
	return scanProject(s.db.QueryRowContext(ctx, selectOne, fspath.Key(project)), project)
}

// All lists the projects that have notes, the last changed first.
func (s *Store) All(ctx context.Context) ([]control.Memory, error) {
	all, err := store.Rows(ctx, s.db, func(rows *sql.Rows) (control.Memory, error) {
		memory, _, err := scan(rows)
		return memory, err
	}, "SELECT record, operation_id FROM memory WHERE json_array_length(record, '$.notes') > 0")
	slices.SortFunc(all, func(a, b control.Memory) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	return append([]control.Memory{}, all...), err
}

// Check reports notes that are past the limits.
func Check(notes []control.Note) error {
	var size int
	for _, note := range notes {
		size += len(note.Text) + len(note.Source)
	}
	if len(notes) > maxNotes || size > maxBytes {
		return fault.Errorf(fault.TooLarge, "the project would have %d notes of %d bytes; the limits are %d and %d",
			len(notes), size, maxNotes, maxBytes).
			WithHint("Merge or drop notes that no longer hold.")
	}
	return nil
}

// Update gives a project the notes that change makes of its present ones. A
// project without notes keeps its version, so that an edit based on an older one is still refused.
func (s *Store) Update(
	ctx context.Context,
	project, operationID string,
	change func(control.Memory) ([]control.Note, error),
) (memory control.Memory, _ error) {
	key := fspath.Key(project)
	err := s.db.WriteDurably(ctx, func(tx *sql.Tx) (err error) {
		row := tx.QueryRowContext(ctx, selectOne, key)
		memory, _, err = scanProject(row, project)
		if err != nil {
			return err
		}
		if memory.Version == 0 {
			if err := makeRoom(ctx, tx); err != nil {
				return err
			}
		}
		memory.Notes, err = change(memory)
		if err != nil {
			return err
		}
		memory.Version++
		memory.UpdatedAt = time.Now().UTC()
		record, err := json.Marshal(memory)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO memory VALUES (?, ?, ?)", key, string(record), operationID)
		return err
	})
	return memory, err
}

// makeRoom drops the projects without notes if no further project would fit.
func makeRoom(ctx context.Context, tx *sql.Tx) error {
	var projects int
	if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM memory").Scan(&projects); err != nil {
		return err
	}
	if projects < maxProjects {
		return nil
	}
	dropped, err := tx.ExecContext(ctx, "DELETE FROM memory WHERE json_array_length(record, '$.notes') = 0")
	if err != nil {
		return err
	}
	if count, err := dropped.RowsAffected(); err != nil || count > 0 {
		return err
	}
	return fault.Errorf(fault.TooLarge, "%d projects have notes already", projects).
		WithHint("The user can delete some with `deskhand memory delete`.")
}

// Delete removes a project's notes. If section or text is not empty, it removes only those that match.
func (s *Store) Delete(ctx context.Context, project, section, text string) (control.Memory, error) {
	return s.Update(ctx, project, "", func(memory control.Memory) ([]control.Note, error) {
		before := len(memory.Notes)
		left := slices.DeleteFunc(memory.Notes, func(note control.Note) bool {
			return (section == "" || note.Section == section) && (text == "" || note.Text == text)
		})
		if len(left) == before {
			return nil, fault.Errorf(fault.NotFound, "there are no such notes on %s", project).
				WithHint("`deskhand memory list` shows the projects.")
		}
		return left, nil
	})
}
