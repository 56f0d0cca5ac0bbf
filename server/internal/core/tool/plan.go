package tool

import (
	"context"
	"encoding/json"

	"deskhand/server/control"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
)

// Run carries out what a plan does beyond its file changes, and gives the
// reply. operationID is empty if the plan changes nothing. ctx ends with
// context.DeadlineExceeded when the call must answer, and with
// context.Canceled when the client or the user stops it.
type Run func(ctx context.Context, operationID string) (*Result, error)

// Plan is what a call would do. Policy, the pop-up, dry_run, undo and crash
// recovery are all derived from it.
type Plan struct {
	// Summary is one plain line in the imperative: "Delete /p/a.txt". It is
	// kept in the activity record, so it holds no file content.
	Summary string
	// Preview is shown in full. The gate lists the Changes itself.
	Preview control.Preview
	// ForUserOnly keeps the Preview from the client, even in a dry run.
	ForUserOnly bool

	// Changes are made by the gate, all or none, before Run. If Run then
	// fails, by an error or by a result with Errors, they are taken back.
	Changes []fschange.Change
	// Effects are those that follow from neither Changes nor Call.Path.
	Effects []Effect
	// UndoNote says, in a sentence, how much of Effects can be undone. Without
	// it, none can.
	UndoNote string
	// Coverage comes before UndoNote. It is costly, so it is called only for a reader.
	Coverage func() string
	// Evidence is one line, journalled with the intent, from which recovery
	// can tell after a crash whether Effects came about.
	Evidence string
	// Pin keeps a choice that the plan made from how things stood, such as the
	// active window, for the plan that follows the pop-up. See Call.Pinned.
	Pin string
	// Stays says what it does that nothing takes back, where no kind of its Effects does: "a push".
	Stays string
	// TakesBack is set if the plan is an undo or a rewind.
	TakesBack *TakeBack

	Run Run

	// Forward hands the call to another tool, in place of all the above.
	Forward *Request
	// Batch makes several calls as one, in place of all the above.
	Batch []Request
}

// TakeBack is what the journal must know of an undo or a rewind.
type TakeBack struct {
	// TaskID is the task of all that it takes back, if that is one. It becomes part of that task.
	TaskID string
	// Undoes names the operations that it takes back wholly.
	Undoes []string
	// Git says in Git's terms what its Changes do to repositories.
	Git []gitdir.Change
}

// Request names a call.
type Request struct {
	Tool string
	Args json.RawMessage
	// Ceiling refuses the call if it needs a higher permission. Empty is none.
	Ceiling control.Permission
	// CeilingOf names what has set the Ceiling, if no call_tool_* has.
	CeilingOf string
	// DryRun does what the argument of that name does.
	DryRun bool
	// Reason is the agent's own explanation, for the pop-up.
	Reason string
	// ApprovalID makes this the same call as the one that asked: it runs on
	// that answer or not at all.
	ApprovalID string
	// Unlisted, if set, is the tool to call. It is for the user's own calls, which need no arguments in JSON.
	Unlisted *Tool
}

// Reply is the Run of a plan whose result is known beforehand.
func Reply(result *Result) Run {
	return func(context.Context, string) (*Result, error) { return result, nil }
}
