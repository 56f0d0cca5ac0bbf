package control

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Uncertain is an operation that a crash cut short, and whose outcome the
// evidence does not show.
type Uncertain struct {
	OperationID string    `json:"operation_id"`
	Client      string    `json:"client"`
	Tool        string    `json:"tool"`
	Summary     string    `json:"summary"` // what was tried
	Evidence    []string  `json:"evidence"`
	StartedAt   time.Time `json:"started_at"`
	CanUndo     bool      `json:"can_undo"`
	// UndoOutcome says what undoing it will do, such as "delete 2 files".
	UndoOutcome string `json:"undo_outcome,omitempty"`
	// CanChoose says that some files can be taken back only by naming their paths.
	CanChoose bool `json:"can_choose,omitempty"`
}

// Resolution is the user's decision on an uncertain operation.
type Resolution string

// The resolutions.
const (
	Happened    Resolution = "done"
	DidNotOccur Resolution = "not_done"
	// UndoIt puts the files back as they were before the operation.
	UndoIt Resolution = "undo"
)

// Settlement is the body of Settle.
type Settlement struct {
	Resolution Resolution `json:"resolution"`
}

// Uncertain lists the operations that await the user's decision, oldest first.
func (c *Client) Uncertain(ctx context.Context) ([]Uncertain, error) {
	return fetch[[]Uncertain](ctx, c, http.MethodGet, "/recovery", nil)
}

// Settle records the user's decision on an uncertain operation.
func (c *Client) Settle(ctx context.Context, operationID string, resolution Resolution) error {
	return c.send(ctx, http.MethodPost, "/recovery/"+url.PathEscape(operationID), Settlement{Resolution: resolution})
}
