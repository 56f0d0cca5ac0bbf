package control

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Operation is what a call changed on disk. All of it is untrusted text.
type Operation struct {
	ID      string        `json:"operation_id"`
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
}

// UndoAction is what an undo does to one path.
type UndoAction string

// The actions.
const (
	UndoDeletes   UndoAction = "delete"
	UndoRestores  UndoAction = "restore"
	UndoMovesBack UndoAction = "move back"
	UndoLeaves    UndoAction = "leave"
)

func (a UndoAction) setsContent() bool { return a == UndoDeletes || a == UndoRestores }

// UndoOutcome describes what undoing some changes does, such as "delete 16 files, restore 1 file".
func UndoOutcome(files []ChangedFile) string {
	type kind struct {
		action UndoAction
		folder bool
	}
	counts := map[kind]int{}
	for _, file := range files {
		counts[kind{file.Undo, file.Folder}]++
	}
	var parts []string
	for _, action := range []UndoAction{UndoDeletes, UndoRestores, UndoMovesBack} {
		fileCount := countPhrase(counts[kind{action, false}], "file")
		folderCount := countPhrase(counts[kind{action, true}], "folder")
		things := slices.Concat(fileCount, folderCount)
		if len(things) > 0 {
			parts = append(parts, string(action)+" "+strings.Join(things, " and "))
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

// Operation describes the file changes of an operation.
func (c *Client) Operation(ctx context.Context, id string) (Operation, error) {
	return fetch[Operation](ctx, c, http.MethodGet, "/operations/"+url.PathEscape(id), nil)
}
