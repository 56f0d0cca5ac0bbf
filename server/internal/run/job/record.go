package job

import (
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/sandbox"
	"deskhand/server/internal/state/checkpoint"
	"deskhand/server/worker"
)

// Record is what is kept of a command.
type Record struct {
	control.Job
	OperationID string `json:"operation_id"`
	// Listed says that it is a job: submitted as one, or too slow for its call.
	Listed bool `json:"listed,omitempty"`
	// Submitted says that it was a job from the start.
	Submitted bool          `json:"submitted,omitempty"`
	Timeout   time.Duration `json:"timeout,omitempty"`
	Hint      string        `json:"hint,omitempty"` // for the reply, should it fail
	Kind      string        `json:"kind,omitempty"` // says how the reply is worded
	// Hosted says that it is Deskhand's own work, and no command.
	Hosted bool `json:"hosted,omitempty"`
	// UndoWhole says that what changes while it runs is its doing, however long that is.
	UndoWhole bool `json:"undo_whole,omitempty"`
	// Cursor is how far its client has read the output.
	Cursor int64 `json:"cursor,omitempty"`
	// Lingering says that background processes outlive it.
	Lingering bool `json:"-"`

	// Sandbox is the one that it runs in, if any, and WallNotes say what that has stopped it from.
	Sandbox   sandbox.ID        `json:"sandbox,omitzero"`
	WallNotes []string          `json:"wall_notes,omitempty"`
	Clues     map[string]string `json:"clues,omitempty"` // see sandbox.Enclosure
	// Writable are the folders that it can change from there.
	Writable []string `json:"writable,omitempty"`
	// Enclosure is kept, as Waiting is, only until it starts.
	Enclosure *sandbox.Enclosure `json:"enclosure,omitempty"`

	Checkpoint checkpoint.Mark `json:"checkpoint,omitzero"`
	// AlsoKept are the checkpoints of other folders that it may change.
	AlsoKept []checkpoint.Mark  `json:"also_kept,omitempty"`
	Changed  *checkpoint.Report `json:"changed,omitempty"`
	// Deletes are the paths that it was allowed to delete, with all below them.
	Deletes []string `json:"deletes,omitempty"`
	// Unrecorded says why what changed is not known.
	Unrecorded string `json:"unrecorded,omitempty"`
	// NeverStarted says that its process was never made.
	NeverStarted bool `json:"never_started,omitempty"`

	Key         string        `json:"key,omitempty"`
	Fingerprint string        `json:"fingerprint,omitempty"`
	Waiting     *proc.Command `json:"waiting,omitempty"` // only until it starts: it may hold secrets
	Family      proc.Family   `json:"family,omitzero"`
}

// Sandboxed reports whether it runs in a sandbox.
func (r Record) Sandboxed() bool { return r.Sandbox != sandbox.ID{} }

// entry is a record with its live parts. The service's lock guards it.
type entry struct {
	Record
	link      *worker.Link  // nil once the worker has nothing more to do with it
	halt      func(error)   // ends hosted work
	trustGit  func()        // says that it can no longer change a repository's config
	kept      bool          // the worker has agreed to outlive Deskhand
	cancelled bool          // an orphan has been told to end
	reported  bool          // the listener of OnEnd has heard of it
	lastSeen  time.Time     // if it ended while Deskhand was away, when it last is known to have run
	changed   chan struct{} // closed and replaced at each change
}

func (e *entry) notify() {
	close(e.changed)
	e.changed = make(chan struct{})
}

// forgetCommand drops what only a start needs.
func (e *entry) forgetCommand() { e.Waiting, e.Enclosure = nil, nil }

func hasEnded(e *entry) bool { return !e.Status.Active() }
