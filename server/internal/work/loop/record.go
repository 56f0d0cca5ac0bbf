package loop

import (
	"context"
	"database/sql"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/state/records"
)

// retention limits how many ended runs are kept, and for how long.
var retention = records.Limits{Age: 30 * 24 * time.Hour, Count: 200}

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

// Facts implements records.Record.
func (r *record) Facts() records.Facts {
	return records.Facts{ID: r.ID, Client: r.Client, Over: !r.State.Active(), EndedAt: r.EndedAt}
}

func (s *Service) active(ctx context.Context) ([]*record, error) {
	return s.table.Where(ctx, "ended_at IS NULL")
}

// find gives a run of the owner's. An empty owner sees all.
func (s *Service) find(ctx context.Context, owner, id string) (*record, error) {
	found, err := s.table.Where(ctx, "id = ?", id)
	if err != nil {
		return nil, err
	}
	r, ok := records.Find(owner, id, found)
	if !ok {
		return nil, fault.Errorf(fault.NotFound, "there is no run %.40q", id).
			WithHint("start_project_loop gives the run_id. Runs are kept for 30 days.")
	}
	return r, nil
}

func (s *Service) save(r *record) error {
	r.ItemsDone = 0
	r.ItemsTotal = len(r.Checklist)
	for _, item := range r.Checklist {
		if item.Done {
			r.ItemsDone++
		}
	}
	put := s.table.Put(r.ID, r)
	endedAt := sql.NullInt64{Int64: r.EndedAt.UnixMilli(), Valid: !r.State.Active()}
	defer s.Changed()
	return s.DB.WriteDurably(context.Background(), func(tx *sql.Tx) error {
		if err := put(tx); err != nil {
			return err
		}
		_, err := tx.Exec("UPDATE loops SET ended_at = ? WHERE id = ?", endedAt, r.ID)
		return err
	})
}

// Prune drops the runs that are past the limits.
func (s *Service) Prune(ctx context.Context) error {
	all, err := s.table.All(ctx)
	if err != nil {
		return err
	}
	return s.DB.Write(ctx, s.table.Delete(records.Expired(retention, all)...))
}
