package control

import (
	"context"
	"net/http"
	"time"

	"deskhand/server/fault"
)

// UndoRequest names one operation, or all since a time.
type UndoRequest struct {
	OperationID string    `json:"operation_id,omitempty"`
	Paths       []string  `json:"paths,omitempty"` // with OperationID: only these
	Since       time.Time `json:"since,omitzero"`
	Client      string    `json:"client,omitempty"` // with Since: only this client's
	// Workspace, with Since, keeps to what changed in that folder.
	Workspace string `json:"workspace,omitempty"`
	// Listed, with Since, keeps to what a dry run showed: see ListedIn.
	Listed map[string]int `json:"listed,omitzero"`
	// DryRun only plans it.
	DryRun bool `json:"dry_run,omitempty"`
}

// Undone is the outcome of undoing one operation.
type Undone struct {
	OperationID string `json:"operation_id"`
	Summary     string `json:"summary"`
	// Changes lists, in a dry run, what the operation did.
	Changes []string `json:"changes,omitempty"`
	// Files says, in a dry run, what the undo will do.
	Files []ChangedFile `json:"files,omitempty"`
	// WhileRan says that the changes were only seen while a command ran, and
	// may be the user's own. Show them before undoing.
	WhileRan bool `json:"while_ran,omitempty"`
	// UndoID is the operation that did the undoing; undo it to redo.
	UndoID   string       `json:"undo_id,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
	Error    *fault.Error `json:"error,omitempty"`
}

// ListedIn gives the number of changes of each operation of a dry run.
func ListedIn(dryRun []Undone) map[string]int {
	listed := map[string]int{}
	for _, operation := range dryRun {
		listed[operation.OperationID] = len(operation.Changes)
	}
	return listed
}

// OutcomeOf describes what all the undos of a dry run will do.
func OutcomeOf(dryRun []Undone) string {
	var files []ChangedFile
	for _, operation := range dryRun {
		files = append(files, operation.Files...)
	}
	return UndoOutcome(files)
}

// Undo takes changes back in one plan, as the user: it raises no pop-up.
// A single operation that cannot be undone is an error; with Since, each
// operation has its own.
func (c *Client) Undo(ctx context.Context, request UndoRequest) ([]Undone, error) {
	return fetch[[]Undone](ctx, c, http.MethodPost, "/undo", request)
}
