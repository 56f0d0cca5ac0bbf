// Package activity records every call: who, what, on what, who decided and
// how it ended. It keeps no file content, no output and no secret.
package activity

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/state/secrets"
	"deskhand/server/internal/state/store"
)

// The record's limits.
const (
	MaxAge  = 90 * 24 * time.Hour
	MaxRows = 1_000_000

	maxTargets = 20
	maxText    = 2_000
	// batchDelay is how long calls are collected, so that they share a transaction.
	batchDelay = 20 * time.Millisecond
	// maxQueuedBytes is how much content may wait to be searched. Past it, AddCall flushes.
	maxQueuedBytes = 2 << 20
	// Arguments longer than maxDeferredBytes are searched in AddCall, so that they delay no other call.
	maxDeferredBytes = 128 << 10
	// maxUnwritten is how many calls are held while the database cannot be written.
	maxUnwritten = 10_000
)

// Record is the log of calls. It is safe for concurrent use.
type Record struct {
	// Detector, if set, gives the user's own patterns. Observe, if set, sees each
	// call as it is recorded. Set them before the first call.
	Detector func() secrets.Detector
	Observe  func(control.Activity)

	db       *store.DB
	log      *slog.Logger
	onChange func()

	flushing  sync.Mutex
	unwritten []control.Activity

	mu    sync.Mutex
	queue []queuedCall
	bytes int
}

type queuedCall struct {
	entry   control.Activity
	content Content
	masked  bool
}

// New makes a Record that calls onChange after it has grown.
func New(db *store.DB, log *slog.Logger, onChange func()) *Record {
	return &Record{db: db, log: log, onChange: onChange}
}

func (r *Record) detector() secrets.Detector {
	if r.Detector == nil {
		return secrets.Detector{}
	}
	return r.Detector()
}

// AddCall records a call. The reply of an ordinary one waits neither for the
// disk nor for the search for secrets.
func (r *Record) AddCall(entry control.Activity, content Content) {
	content.Reply.Images = nil
	masked := len(content.Args) > maxDeferredBytes
	if masked {
		entry = flagAndMask(r.detector(), entry, content)
		content = Content{}
	}
	r.mu.Lock()
	r.queue = append(r.queue, queuedCall{entry, content, masked})
	if len(r.queue) == 1 {
		time.AfterFunc(batchDelay, func() { r.Flush(context.Background()) })
	}
	r.bytes += len(content.Args) + len(content.Reply.Head)
	for _, text := range content.Reply.Text {
		r.bytes += len(text)
	}
	full := r.bytes > maxQueuedBytes
	r.mu.Unlock()
	if full {
		r.Flush(context.Background())
	}
}

// Flush writes what has been added.
func (r *Record) Flush(ctx context.Context) {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	queue := r.queue
	r.queue = nil
	r.bytes = 0
	r.mu.Unlock()
	if len(queue) == 0 && len(r.unwritten) == 0 {
		return
	}
	detector := r.detector()
	entries := make([]control.Activity, len(queue))
	for i, call := range queue {
		entries[i] = call.entry
		if !call.masked {
			entries[i] = flagAndMask(detector, call.entry, call.content)
		}
		if r.Observe != nil {
			r.Observe(entries[i])
		}
	}
	r.write(ctx, entries)
}

// write stores entries. While the database has a fault, it keeps them for the next try.
func (r *Record) write(ctx context.Context, entries []control.Activity) {
	entries = append(r.unwritten, entries...)
	r.unwritten = nil
	err := r.db.Write(ctx, func(tx *sql.Tx) error { return r.insert(ctx, tx, entries) })
	switch {
	case err == nil:
		r.onChange()
	case r.db.Fault() == nil:
		r.log.Error("activity was not recorded", "calls", len(entries), "error", err)
	case len(entries) > maxUnwritten:
		dropped := len(entries) - maxUnwritten/2
		r.log.Error("activity was not recorded", "calls", dropped, "error", err)
		r.unwritten = slices.Clone(entries[dropped:])
	default:
		r.unwritten = entries
	}
}

func firstTargets(targets []string) []string {
	if len(targets) <= maxTargets {
		return slices.Clone(targets)
	}
	return append(targets[:maxTargets:maxTargets], fmt.Sprintf("and %d more", len(targets)-maxTargets))
}

func (r *Record) insert(ctx context.Context, tx *sql.Tx, entries []control.Activity) error {
	for _, e := range entries {
		// A search matches the stored JSON, so & is not escaped, and no targets is [] and not null.
		var targets strings.Builder
		encoder := json.NewEncoder(&targets)
		encoder.SetEscapeHTML(false)
		targetsErr := encoder.Encode(append([]string{}, e.Targets...))
		sensitive, sensitiveErr := json.Marshal(e.Sensitive)
		if err := errors.Join(targetsErr, sensitiveErr); err != nil {
			return err
		}
		_, err := r.db.Exec(ctx, tx, `INSERT INTO activity
			(time, request_id, client, tool, summary, targets, command,
			decision, decided_by, duration_ms, status, operation_id, severity, sensitive)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			e.Time.UnixMilli(), e.RequestID, e.Client, e.Tool, e.Summary, targets.String(), e.Command,
			e.Decision, e.DecidedBy, e.DurationMS, e.Status, e.OperationID, secrets.Rank(e.Severity), string(sensitive))
		if err != nil {
			return err
		}
	}
	return nil
}

// Prune drops the rows that are past the limits.
func (r *Record) Prune(ctx context.Context) error {
	// Ids follow time, so this reads only the rows that it drops.
	_, err := r.db.Change(ctx, `DELETE FROM activity WHERE id < max(
		coalesce((SELECT id FROM activity NOT INDEXED WHERE time >= ? ORDER BY id LIMIT 1), 1 << 62),
		(SELECT max(id) FROM activity) - ? + 1)`, time.Now().Add(-MaxAge).UnixMilli(), MaxRows)
	return err
}
