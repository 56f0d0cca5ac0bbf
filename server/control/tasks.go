package control

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"deskhand/server/fault"
)

// Task is one client's piece of work. All of it but the ids is untrusted text.
type Task struct {
	ID      string   `json:"id"`
	Client  string   `json:"client"`
	Title   string   `json:"title"`
	Folders []string `json:"folders"`
	// Open says that its client's next change there would join it.
	Open      bool      `json:"open"`
	StartedAt time.Time `json:"started_at"`
	ChangedAt time.Time `json:"changed_at"`
	// The counts of files and commits are net: what it has taken back itself is not in them.
	OperationCount int `json:"operation_count"`
	FileCount      int `json:"file_count"`
	CommitCount    int `json:"commit_count"`
	// CanRewind says that it has changed a file or a repository, and that this still stands.
	CanRewind bool `json:"can_rewind"`
	// Rewound says that all its changes were taken back.
	Rewound bool `json:"rewound"`
}

// Size words what a task has changed, such as "9 files, 2 commits".
func (t Task) Size() string {
	parts := slices.Concat(countPhrase(t.FileCount, "file"), countPhrase(t.CommitCount, "commit"))
	switch {
	case t.Rewound:
		return "rewound"
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case t.CanRewind:
		return "folders or Git only"
	}
	return "no changes"
}

// TaskReview is all that a task did.
type TaskReview struct {
	Task
	Files        []TaskFile       `json:"files"`
	Repositories []TaskRepository `json:"repositories"`
	// Operations are its timeline, oldest first.
	Operations []TaskOperation `json:"operations"`
	// Irreversible lists what no rewind takes back.
	Irreversible []string `json:"irreversible"`
}

// TaskFile is one file's net change.
type TaskFile struct {
	Path   string `json:"path"`
	From   string `json:"from,omitempty"`
	Change string `json:"change"` // created, modified, deleted or moved
	// Unsure says that some of its change may be someone else's, as that during a job may.
	Unsure bool `json:"unsure,omitempty"`
}

// Line describes it in a list.
func (f TaskFile) Line() string {
	line := f.Change + " " + f.Path
	if f.From != "" {
		line = f.Change + " " + f.From + " → " + f.Path
	}
	if f.Unsure {
		line += " (perhaps partly your own work)"
	}
	return line
}

// TaskRepository is the net change of one repository.
type TaskRepository struct {
	// Path ends in .git. A rewind of chosen paths covers the repository if it is among them.
	Path    string       `json:"path"`
	Changes []string     `json:"changes"`
	Commits []TaskCommit `json:"commits"`
}

// TaskCommit is a commit that a task made.
type TaskCommit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
	// Pushed says that a remote has it, where no rewind reaches.
	Pushed bool `json:"pushed,omitempty"`
}

// Line describes it in a list.
func (c TaskCommit) Line() string {
	line := c.Hash[:min(len(c.Hash), 8)] + " " + c.Subject
	if c.Pushed {
		line += " (pushed)"
	}
	return line
}

// TaskOperation is a point in a task's timeline.
type TaskOperation struct {
	ID      string    `json:"operation_id"`
	Time    time.Time `json:"time"`
	Tool    string    `json:"tool"`
	Summary string    `json:"summary"`
	Command string    `json:"command,omitempty"`
	// Changed says that it changed a file or a repository.
	Changed  bool   `json:"changed,omitempty"`
	UndoneBy string `json:"undone_by,omitempty"`
	// Unfinished is "running" or "cut short", if it is either.
	Unfinished string `json:"unfinished,omitempty"`
	// Stays names what it did that no rewind takes back, such as "a push". That holds even once it is undone.
	Stays string `json:"stays,omitempty"`
}

// Standing says whether it is finished or undone, and what of it stays. It is empty if there is nothing to say.
func (o TaskOperation) Standing() string {
	switch {
	case o.Unfinished != "":
		return o.Unfinished
	case o.UndoneBy != "" && o.Stays != "":
		return "undone, but for " + o.Stays
	case o.UndoneBy != "":
		return "undone"
	}
	return ""
}

// Diff is a unified diff for people to read.
type Diff struct {
	Text string `json:"diff"`
	// Notes say what it leaves out, and why.
	Notes []string `json:"notes,omitempty"`
	// Withheld counts the files that its reader may not see.
	Withheld int `json:"-"`
}

// Patch is a change, byte for byte, as `git apply` takes it in Folder.
type Patch struct {
	Folder  string   `json:"folder"`
	Content []byte   `json:"content"`
	Notes   []string `json:"notes,omitempty"`
}

// RewindRequest says how much of a task to take back.
type RewindRequest struct {
	// To is the last operation that stays. Without it, the rewind goes to the task's start.
	To string `json:"to,omitempty"`
	// Paths are the files and folders to rewind. Without any it takes all, but for those that are LeftUnsure.
	Paths  []string `json:"paths,omitempty"`
	DryRun bool     `json:"dry_run,omitempty"`
	// Seen, if set, is the Fingerprint of a dry run. The rewind is refused if it would now do something else.
	Seen string `json:"seen,omitempty"`
}

// Rewind is what one does, or would.
type Rewind struct {
	Summary string        `json:"summary"`
	Files   []ChangedFile `json:"files"`
	// Notes say what else it leaves, such as a branch that has moved on or a commit that was pushed.
	Notes       []string `json:"notes,omitempty"`
	Fingerprint string   `json:"fingerprint"`
	// Refusal, in a dry run, is why the rewind would not run.
	Refusal *fault.Error `json:"refusal,omitempty"`
	// OperationID is the rewind's own, which can be undone. It is empty if nothing was changed.
	OperationID string `json:"operation_id,omitempty"`
}

// Tasks lists every client's tasks, the one that changed something last first.
// EventActivity and EventJobs announce a change to them.
func (c *Client) Tasks(ctx context.Context, limit int) ([]Task, error) {
	return fetch[[]Task](ctx, c, http.MethodGet, "/tasks?limit="+strconv.Itoa(limit), nil)
}

func taskRoute(id, rest string, paths []string) string {
	route := "/tasks/" + url.PathEscape(cmp.Or(id, " ")) + rest // an empty one would be another route
	if len(paths) == 0 {
		return route
	}
	return route + "?" + url.Values{"path": paths}.Encode()
}

// Task reviews one.
func (c *Client) Task(ctx context.Context, id string) (TaskReview, error) {
	return fetch[TaskReview](ctx, c, http.MethodGet, taskRoute(id, "", nil), nil)
}

// TaskDiff gives a task's net change at some paths, or at all.
func (c *Client) TaskDiff(ctx context.Context, id string, paths ...string) (Diff, error) {
	return fetch[Diff](ctx, c, http.MethodGet, taskRoute(id, "/diff", paths), nil)
}

// TaskPatch is TaskDiff for `git apply`.
func (c *Client) TaskPatch(ctx context.Context, id string, paths ...string) (Patch, error) {
	return fetch[Patch](ctx, c, http.MethodGet, taskRoute(id, "/patch", paths), nil)
}

// RewindTask takes a task back in one plan, as the user: it raises no pop-up.
func (c *Client) RewindTask(ctx context.Context, id string, request RewindRequest) (Rewind, error) {
	return fetch[Rewind](ctx, c, http.MethodPost, taskRoute(id, "/rewind", nil), request)
}
