package control

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// Operation is what a call changed on disk. All of it is untrusted text.
type Operation struct {
	ID      string        `json:"operation_id"`
	TaskID  string        `json:"task_id"`
	Summary string        `json:"summary"`
	Files   []ChangedFile `json:"files"`
	// Diff is unified. Notes says what it leaves out, and why.
	Diff  string   `json:"diff,omitempty"`
	Notes []string `json:"notes,omitempty"`
	// WhileRan says that the changes were only seen while a command ran, and
	// may be the user's own. A job's can be undone only by naming their paths.
	WhileRan bool   `json:"while_ran,omitempty"`
	Job      bool   `json:"job,omitempty"`
	UndoneBy string `json:"undone_by,omitempty"`
}

// ChangedFile is one change of an Operation.
type ChangedFile struct {
	Path   string `json:"path"`   // for UndoRequest.Paths
	Change string `json:"change"` // such as "delete /p/a.txt"
	// Undo is what taking the change back does, and UndoLine says it with the path.
	Undo     UndoAction `json:"undo"`
	UndoLine string     `json:"undo_line"`
	Folder   bool       `json:"folder,omitempty"`
	// Late says that it may have changed after the command had stopped. Undo
	// takes it back only if its path is named.
	Late bool `json:"late,omitempty"`
	// Repository says that it stands for the refs, the index and the stash of
	// one. Its Path ends in .git, and Details say what happens to them.
	Repository bool     `json:"repository,omitempty"`
	Details    []string `json:"details,omitempty"`

	// The rest is known only from a plan.

	// Left says why it is left as it is.
	Left LeftBecause `json:"left,omitempty"`
	// Why says the same in words: "its earlier content is no longer kept".
	Why string `json:"why,omitempty"`
	// Merged says that what others have changed in it since is kept.
	Merged bool `json:"merged,omitempty"`
	// OperationID is the oldest operation that is taken back at the path.
	OperationID string `json:"operation_id,omitempty"`
}

// LeftBecause is why an undo or a rewind leaves a path.
type LeftBecause string

// The reasons.
const (
	// LeftUnsure may be someone else's work, as a change during a job may. It is taken back if its path is named.
	LeftUnsure LeftBecause = "unsure"
	// LeftInUse is a file such as a log, which another program goes on writing. The same holds.
	LeftInUse      LeftBecause = "in_use"
	LeftInConflict LeftBecause = "conflict"
	LeftExpired    LeftBecause = "expired"
	// LeftMovedOn is a part of a repository, such as a branch that someone else has moved.
	// The notes say which. Another row of the same Path may take back the rest.
	LeftMovedOn LeftBecause = "moved_on"
)

// UndoAction is what an undo does to one path.
type UndoAction string

// The actions.
const (
	UndoDeletes   UndoAction = "delete"
	UndoRestores  UndoAction = "restore"
	UndoMovesBack UndoAction = "move back"
	UndoLeaves    UndoAction = "leave"
)

func (f ChangedFile) noun() string {
	switch {
	case f.Repository:
		return "Git folder"
	case f.Folder:
		return "folder"
	}
	return "file"
}

// UndoOutcome describes what undoing some changes does, such as "delete 16 files, restore 1 file".
func UndoOutcome(files []ChangedFile) string {
	type kind struct {
		action UndoAction
		noun   string
	}
	counts := map[kind]int{}
	for _, file := range files {
		counts[kind{file.Undo, file.noun()}]++
	}
	var parts []string
	for _, action := range []UndoAction{UndoDeletes, UndoRestores, UndoMovesBack} {
		var things []string
		for _, noun := range []string{"file", "folder", "Git folder"} {
			things = append(things, countPhrase(counts[kind{action, noun}], noun)...)
		}
		if len(things) > 0 {
			parts = append(parts, string(action)+" "+listPhrase(things))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "change nothing")
}

// countPhrase gives a phrase such as "2 files", or nothing for 0.
func countPhrase(n int, noun string) []string {
	switch n {
	case 0:
		return nil
	case 1:
		return []string{"1 " + noun}
	}
	return []string{fmt.Sprintf("%d %ss", n, noun)}
}

// listPhrase joins words as "a, b and c".
func listPhrase(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// Operation describes the file changes of an operation.
func (c *Client) Operation(ctx context.Context, id string) (Operation, error) {
	return fetch[Operation](ctx, c, http.MethodGet, "/operations/"+url.PathEscape(id), nil)
}
