// Package records keeps what clients have started, such as jobs, workflows and
// loops: how it is stored, who may see it, and for how long.
package records

import (
	"context"
	"database/sql"
	"encoding/json"

	"deskhand/server/internal/state/store"
)

// Table is a table with the columns id and record, which holds a T as JSON.
type Table[T any] struct {
	DB   *store.DB
	Name string
}

// All loads every record, oldest first.
func (t Table[T]) All(ctx context.Context) ([]*T, error) { return t.Where(ctx, "true") }

// Where loads the records that meet a condition in SQL, oldest first.
func (t Table[T]) Where(ctx context.Context, condition string, args ...any) ([]*T, error) {
	return store.Records[T](ctx, t.DB, "SELECT record FROM "+t.Name+" WHERE "+condition+" ORDER BY rowid", args...)
}

// Put returns the write that stores a record as it is now. The caller chooses
// how durably, by the method of the database that it gives the write to.
func (t Table[T]) Put(id string, record *T) func(*sql.Tx) error {
	encoded, err := json.Marshal(record)
	return func(tx *sql.Tx) error {
		if err != nil {
			return err
		}
		statement := "INSERT INTO " + t.Name +
			" (id, record) VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record"
		_, err := t.DB.Exec(context.Background(), tx, statement, id, string(encoded))
		return err
	}
}

// Delete returns the write that removes records.
func (t Table[T]) Delete(ids ...string) func(*sql.Tx) error {
	return func(tx *sql.Tx) error {
		for _, id := range ids {
			if _, err := t.DB.Exec(context.Background(), tx, "DELETE FROM "+t.Name+" WHERE id = ?", id); err != nil {
				return err
			}
		}
		return nil
	}
}
