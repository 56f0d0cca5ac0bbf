package store

import (
	"context"
	"database/sql"
	"encoding/json"
)

// Row is the one row that a query gives.
type Row struct {
	db  *DB
	row *sql.Row
}

// QueryRowContext works as in database/sql.
func (db *DB) QueryRowContext(ctx context.Context, query string, args ...any) Row {
	return Row{db, db.pool.QueryRowContext(ctx, query, args...)}
}

// Scan works as in database/sql, and also notes a fault of the database.
func (r Row) Scan(into ...any) error { return r.db.noteReadError(r.row.Scan(into...)) }

// Rows runs a query and collects what scan makes of each row.
func Rows[T any](
	ctx context.Context,
	db *DB,
	scan func(*sql.Rows) (T, error),
	query string,
	args ...any,
) (_ []T, err error) {
	defer func() { err = db.noteReadError(err) }()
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
