package loop

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/state/store"
)

// Runs that have ended are kept up to these limits.
const (
	keptRuns = 200
	keptFor  = 30 * 24 * time.Hour
)

// record is all that a run needs to go on after a crash.
type record struct {
	control.Loop
	OperationID string `json:"operation_id"`
	// GoalEdited says that the agent changed the goal file, so its ticks are only the agent's word.
	GoalEdited bool `json:"goal_edited,omitempty"`
	// Work is dropped at the end: it may hold secrets.
	Work *work `json:"work,omitempty"`
}

type work struct {
	Goal     Goal               `json:"goal"`
	Commands []string           `json:"commands,omitempty"`
	Ceiling  control.Permission `json:"ceiling,omitempty"`
	Barred   []string           `json:"barred,omitempty"`
	Approved []string           `json:"approved"`
	Deadline time.Time          `json:"deadline"`
	// LeftWhenHeld is the time that remained when a prompt was last held.
	LeftWhenHeld time.Duration `json:"left_when_held,omitempty"`
	// Cleared are the concerns that the user has allowed.
	Cleared []string `json:"cleared,omitempty"`

	// Round names the operations of the verification commands that are under
	// way. They are chosen beforehand, so that none is run twice.
	Round []string `json:"round,omitempty"`
	// Turns tell more of each iteration.
	Turns []turn `json:"turns,omitempty"`
	// FailedAtFirst says that the verification commands failed before any turn.
	FailedAtFirst bool `json:"failed_at_first,omitempty"`
	// Feedback is what the next prompt says of the last round.
	Feedback string `json:"feedback,omitempty"`
}

type turn struct {
	// Item is a place in the checklist, or -1 for mending what fails.
	Item      int  `json:"item"`
	Completed bool `json:"completed,omitempty"`
}

func (s *Service) load(ctx context.Context, where string, args ...any) ([]*record, error) {
	return store.Records[record](ctx, s.DB, "SELECT record FROM loops WHERE "+where+" ORDER BY rowid DESC", args...)
}

func (s *Service) active(ctx context.Context) ([]*record, error) {
	return s.load(ctx, "ended_at IS NULL")
}

// find gives a run of the owner's. An empty owner sees all.
func (s *Service) find(ctx context.Context, owner, id string) (*record, error) {
	found, err := s.load(ctx, "id = ?", id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 || owner != "" && found[0].Client != owner {
		return nil, fault.Errorf(fault.NotFound, "there is no run %.40q", id).WithHint("start_project_loop gives the run_id. Runs are kept for 30 days.")
	}
	return found[0], nil
}

func (s *Service) save(r *record) error {
	r.ItemsDone, r.ItemsTotal = 0, len(r.Checklist)
	for _, item := range r.Checklist {
		if item.Done {
			r.ItemsDone++
		}
	}
	encoded, err := json.Marshal(r)
	if err != nil {
		return err
	}
	endedAt := sql.NullInt64{Int64: r.EndedAt.UnixMilli(), Valid: !r.State.Active()}
	defer s.Changed()
	return s.DB.WriteDurably(context.Background(), func(tx *sql.Tx) error {
		_, err := tx.Exec(`INSERT INTO loops (id, ended_at, record) VALUES (?, ?, ?)
			ON CONFLICT DO UPDATE SET ended_at = excluded.ended_at, record = excluded.record`, r.ID, endedAt, string(encoded))
		return err
	})
}

// Prune drops the runs that are past the limits.
func (s *Service) Prune(ctx context.Context) error {
	_, err := s.DB.Change(ctx, `DELETE FROM loops WHERE ended_at < ? OR ended_at IS NOT NULL AND rowid <= (SELECT max(rowid) FROM loops) - ?`,
		time.Now().Add(-keptFor).UnixMilli(), keptRuns)
	return err
}
