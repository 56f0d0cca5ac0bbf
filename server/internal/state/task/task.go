// Package task groups operations into tasks: one client's piece of work in one place.
package task

import (
	"context"
	"database/sql"
	"encoding/json"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/store"
)

// Idle is how long a task lasts without a call.
const Idle = 15 * time.Minute

// Task is the record of one. The journal has its operations.
type Task struct {
	ID     string
	Client string
	// Title is empty unless someone has given it one.
	Title     string
	Folders   []string
	StartedAt time.Time
	// Joinable says that its client's changes in its folders join it, while it is open.
	Joinable bool
}

// Store is safe for concurrent use.
type Store struct {
	db *store.DB

	mu   sync.Mutex
	open []*openTask // oldest first
}

const selectTasks = `SELECT id, client, title, folders, joinable, started_at FROM tasks `

// lastChange is the time of a task's last step, or else of its start.
const lastChange = `coalesce((SELECT started_at FROM journal WHERE task_id = tasks.id ORDER BY seq DESC LIMIT 1),
	tasks.started_at)`

func scanTask(rows *sql.Rows) (t Task, _ error) {
	var folders []byte
	var started int64
	if err := rows.Scan(&t.ID, &t.Client, &t.Title, &folders, &t.Joinable, &started); err != nil {
		return t, err
	}
	t.StartedAt = store.Time(started)
	return t, json.Unmarshal(folders, &t.Folders)
}

// Open takes up the tasks that were open when Deskhand last ran.
func Open(ctx context.Context, db *store.DB) (*Store, error) {
	recent, err := store.Rows(ctx, db, scanTask, selectTasks+`WHERE joinable
		AND (started_at > ?1 OR id IN (SELECT task_id FROM journal WHERE started_at > ?1)) ORDER BY rowid`,
		store.Millis(time.Now().Add(-Idle)))
	s := &Store{db: db}
	for _, t := range recent {
		s.open = append(s.open, &openTask{Task: t, lastCall: time.Now()})
	}
	return s, err
}

func (s *Store) save(ctx context.Context, t Task) error {
	folders := control.Encode(append([]string{}, t.Folders...))
	_, err := s.db.Change(ctx, `INSERT INTO tasks VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET folders = excluded.folders, joinable = excluded.joinable`,
		t.ID, t.Client, t.Title, string(folders), t.Joinable, store.Millis(t.StartedAt))
	return err
}

// Get finds a task that an owner may see.
func (s *Store) Get(ctx context.Context, owner, id string) (Task, error) {
	found, err := store.Rows(ctx, s.db, scanTask, selectTasks+`WHERE id = ?`, id)
	if err != nil {
		return Task{}, err
	}
	if len(found) == 0 || !records.Sees(owner, found[0].Client) {
		return Task{}, fault.Errorf(fault.NotFound, "there is no task %.40q", id).
			WithHint("task_changes without task_id shows your latest, and `deskhand task list` shows all.")
	}
	return found[0], nil
}

// List gives a page of an owner's tasks, the one that changed something last first.
func (s *Store) List(ctx context.Context, owner string, offset, limit int) ([]Task, error) {
	return store.Rows(ctx, s.db, scanTask, selectTasks+`WHERE ?1 IN ('', client)
		AND (title != '' OR EXISTS (SELECT 1 FROM journal WHERE task_id = tasks.id))
		ORDER BY `+lastChange+` DESC, rowid DESC LIMIT ?2 OFFSET ?3`, owner, limit, offset)
}

// Prune drops the tasks that have ended, and have no step in the journal.
func (s *Store) Prune(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeIdle()
	open := []string{}
	for _, t := range s.open {
		open = append(open, t.ID)
	}
	_, err := s.db.Change(ctx, `DELETE FROM tasks WHERE id NOT IN (SELECT value FROM json_each(?))
		AND NOT EXISTS (SELECT 1 FROM journal WHERE task_id = tasks.id)`, string(control.Encode(open)))
	return err
}
