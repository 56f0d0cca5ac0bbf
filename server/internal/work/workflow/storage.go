package workflow

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/store"
)

// retention limits the workflows that are over. Past the journal's age none could be rolled back.
var retention = records.Limits{Age: journal.MaxAge, Count: 1000, Bytes: 256 << 20}

// load brings in a workflow's body and attempts. s.mu is held, here and below.
func (s *Service) load(w *workflow) error {
	if w.body != nil {
		return nil
	}
	ctx := context.Background()
	bodies, err := store.Records[body](ctx, s.DB,
		"SELECT definition FROM workflow_definitions WHERE workflow_id = ?", w.ID)
	if err != nil {
		return err
	}
	attempts, err := store.Records[attempt](ctx, s.DB,
		"SELECT record FROM workflow_attempts WHERE workflow_id = ? ORDER BY seq", w.ID)
	if err != nil {
		return err
	}
	if len(bodies) == 0 {
		return fault.Errorf(fault.Unavailable, "the database has lost the definition of %s", w.ID)
	}
	w.body, w.latest = bodies[0], map[slot]*attempt{}
	for _, a := range attempts {
		w.add(a)
	}
	return nil
}

func (w *workflow) unload() {
	if w.executor == nil {
		w.body, w.attempts, w.latest = nil, nil, nil
	}
}

// write gives a part of a workflow to store with its header, as it is now.
type write func(*workflow) row

type row struct {
	statement string
	values    []any
}

func writeBody(w *workflow) row {
	return row{"INSERT OR REPLACE INTO workflow_definitions VALUES (?, ?)", []any{w.ID, string(control.Encode(w.body))}}
}

func (a *attempt) write(w *workflow) row {
	encoded := control.Encode(a)
	w.Bytes += len(encoded)
	return row{"INSERT OR REPLACE INTO workflow_attempts VALUES (?, ?, ?)", []any{w.ID, a.Seq, string(encoded)}}
}

// save stores and announces what has happened. It needs no flush before a call
// is made: the journal's own comes later in the same log. What a full disk keeps
// out is stored later, or a workflow that failed of it would go on at the next start.
func (s *Service) save(w *workflow, also ...write) error {
	s.announce(w)
	return s.store(s.DB.WriteEventually, w, also...)
}

func (s *Service) announce(w *workflow) {
	w.Version++
	w.UpdatedAt = time.Now().UTC().Truncate(time.Millisecond)
	w.StepsDone = 0
	for i := range w.Definition.Steps {
		if w.isDone(&w.Definition.Steps[i]) {
			w.StepsDone++
		}
	}
	close(s.changed)
	s.changed = make(chan struct{})
	s.Changed()
}

// markReported records that the client has been told of a bad end. That leaves the workflow's version as it is.
func (s *Service) markReported(w *workflow, owner string) {
	if w.Unheard && owner == w.Client {
		w.Unheard = false
		_ = s.store(s.DB.Write, w) // it is logged, and at worst the client is told twice
	}
}

func (s *Service) store(transact func(context.Context, func(*sql.Tx) error) error, w *workflow, also ...write) error {
	var rows []row
	for _, write := range also {
		rows = append(rows, write(w))
	}
	putHeader := s.table.Put(w.ID, &w.header)
	err := transact(context.Background(), func(tx *sql.Tx) error {
		for _, row := range rows {
			if _, err := tx.Exec(row.statement, row.values...); err != nil {
				return err
			}
		}
		return putHeader(tx)
	})
	if err != nil {
		s.Log.Error("a workflow could not be stored", "workflow", w.ID, "error", err)
		return fault.Errorf(fault.Unavailable, "the workflow could not be stored: %v", err).
			WithHint("%s", tool.Explain(err).Hint)
	}
	return nil
}

// saveDurably also flushes. It is for what a client or the user has ordered,
// which recovery could not work out again after a power cut.
func (s *Service) saveDurably(w *workflow, also ...write) error {
	s.announce(w)
	if err := s.store(s.DB.Write, w, also...); err != nil {
		return err
	}
	return s.DB.Flush()
}

// Prune drops the workflows that are over and past the limits.
func (s *Service) Prune(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	expired := records.Expired(retention, s.workflows)
	if len(expired) == 0 {
		return nil
	}
	s.workflows = slices.DeleteFunc(s.workflows, func(w *workflow) bool { return slices.Contains(expired, w.ID) })
	return s.DB.Write(ctx, func(tx *sql.Tx) error {
		for _, id := range expired {
			_, definitionErr := tx.Exec("DELETE FROM workflow_definitions WHERE workflow_id = ?", id)
			_, attemptsErr := tx.Exec("DELETE FROM workflow_attempts WHERE workflow_id = ?", id)
			if err := errors.Join(definitionErr, attemptsErr); err != nil {
				return err
			}
		}
		return s.table.Delete(expired...)(tx)
	})
}
