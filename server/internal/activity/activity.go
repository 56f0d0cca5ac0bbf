// Package activity records every call: who, what, on what, who decided and
// how it ended. It keeps no file content and no output.
package activity

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/store"
)

// The record's limits.
const (
	MaxAge  = 90 * 24 * time.Hour
	MaxRows = 1_000_000

	maxTargets = 20
	maxText    = 2_000
	// Calls that follow each other within this time share a transaction.
	gather = 20 * time.Millisecond
)

// Record is safe for concurrent use.
type Record struct {
	db       *store.DB
	log      *slog.Logger
	onChange func()

	flushing sync.Mutex
	mu       sync.Mutex
	queue    []control.Activity
}

// New makes a Record that calls onChange after it has grown.
func New(db *store.DB, log *slog.Logger, onChange func()) *Record {
	return &Record{db: db, log: log, onChange: onChange}
}

// Add records a call, without making its reply wait for the disk.
func (r *Record) Add(entry control.Activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queue = append(r.queue, entry); len(r.queue) == 1 {
		time.AfterFunc(gather, func() { r.Flush(context.Background()) })
	}
}

// Flush writes what has been added.
func (r *Record) Flush(ctx context.Context) {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	entries := r.queue
	r.queue = nil
	r.mu.Unlock()
	if len(entries) == 0 {
		return
	}
	if err := r.db.Write(ctx, func(tx *sql.Tx) error { return insert(context.WithoutCancel(ctx), tx, entries) }); err != nil {
		r.log.Error("activity was not recorded", "calls", len(entries), "error", err)
	}
	r.onChange()
}

func insert(ctx context.Context, tx *sql.Tx, entries []control.Activity) error {
	statement, err := tx.PrepareContext(ctx, `INSERT INTO activity
		(time, request_id, client, tool, summary, targets, command, decision, decided_by, duration_ms, status, operation_id)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer statement.Close()
	for _, e := range entries {
		if len(e.Targets) > maxTargets {
			e.Targets = append(e.Targets[:maxTargets:maxTargets], fmt.Sprintf("and %d more", len(e.Targets)-maxTargets))
		}
		targets, err := json.Marshal(e.Targets)
		if err != nil {
			return err
		}
		if _, err := statement.ExecContext(ctx, e.Time.UnixMilli(), e.RequestID, e.Client, Redact(e.Tool), Redact(e.Summary), string(targets),
			Redact(e.Command), e.Decision, e.DecidedBy, e.DurationMS, e.Status, e.OperationID); err != nil {
			return err
		}
	}
	return nil
}

// List returns calls, newest first.
func (r *Record) List(ctx context.Context, filter control.ActivityFilter) ([]control.Activity, error) {
	r.Flush(ctx)
	conditions, args := []string{"1"}, []any{}
	where := func(wanted bool, condition string, arg any) {
		if wanted {
			conditions, args = append(conditions, condition), append(args, arg)
		}
	}
	where(filter.Client != "", "client = ?", filter.Client)
	where(filter.Tool != "", "tool = ?", filter.Tool)
	where(filter.Status != "", "status = ?", filter.Status)
	where(!filter.Since.IsZero(), "time >= ?", filter.Since.UnixMilli())
	where(filter.Before > 0, "id < ?", filter.Before)
	if filter.Limit <= 0 {
		filter.Limit = 100
	}
	return store.Rows(ctx, r.db, scan, `SELECT id, time, request_id, client, tool, summary, targets, command, decision, decided_by,
		duration_ms, status, operation_id,
		EXISTS (SELECT 1 FROM journal j WHERE j.operation_id = activity.operation_id AND state = 'done' AND undoable AND undone_by = '')
		FROM activity WHERE `+strings.Join(conditions, " AND ")+` ORDER BY id DESC LIMIT ?`, append(args, filter.Limit)...)
}

func scan(rows *sql.Rows) (e control.Activity, _ error) {
	var at int64
	var targets []byte
	if err := rows.Scan(&e.ID, &at, &e.RequestID, &e.Client, &e.Tool, &e.Summary, &targets, &e.Command, &e.Decision, &e.DecidedBy,
		&e.DurationMS, &e.Status, &e.OperationID, &e.Undoable); err != nil {
		return e, err
	}
	e.Time = store.Time(at)
	err := json.Unmarshal(targets, &e.Targets)
	return e, err
}

// Prune drops the rows that are past the limits.
func (r *Record) Prune(ctx context.Context) error {
	// Ids follow time, so this reads only the rows that it drops.
	_, err := r.db.Change(ctx, `DELETE FROM activity WHERE id < max(
		coalesce((SELECT id FROM activity WHERE time >= ? ORDER BY id LIMIT 1), 1 << 62),
		(SELECT max(id) FROM activity) - ? + 1)`, time.Now().Add(-MaxAge).UnixMilli(), MaxRows)
	return err
}
