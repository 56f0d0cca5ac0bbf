// Package journal records each change before it is made, and its outcome
// after. It holds all that undo and recovery need.
package journal

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"sync"
	"time"

	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/store"
)

// Promise is how long a step that was called undoable stays so, whatever comes after it.
const Promise = 24 * time.Hour

// PromisedSince is the earliest start of a step that the Promise still covers.
// It allows an hour for the step itself.
func PromisedSince(now time.Time) time.Time { return now.Add(-Promise - time.Hour) }

// The journal's limits. Steps that are promised, or not settled, are kept past them.
const (
	MaxAge   = 30 * 24 * time.Hour
	MaxSteps = 200_000
)

// Basis is what a step's state rests on. It is empty for a step that ended
// without an error, and for one that recovery has settled from evidence.
type Basis string

// The bases.
const (
	// ErrorReported says that the caller was told of an error, whatever the step changed.
	ErrorReported Basis = "error"
	// UsersWord says that the step was uncertain until the user settled it.
	UsersWord Basis = "user"
)

// Source says how a step's changes came to be known.
type Source string

// The sources. What changed while a command ran may be anyone's doing, and
// during a long job it probably is.
const (
	Planned     Source = "planned"
	WhileRun    Source = "command"
	WhileJobRan Source = "job"
)

// Step is one call's part of an operation.
type Step struct {
	Seq         int64
	OperationID string
	TaskID      string
	// ParentID is the operation of the script or the loop that made the call, if one did.
	ParentID string
	Client   string
	Tool     string
	Summary  string
	Command  string
	// CallKey is the same for a repeat of the call.
	CallKey string
	State   opstate.State
	Basis   Basis
	// Runs says that it does more than change files.
	Runs    bool
	Changes []fschange.Change
	// Git is what it did to repositories. The files that Git keeps them in are not all among the Changes.
	Git      []gitdir.Change
	Source   Source
	Undoable bool
	// Stays says what it did that nothing takes back, such as "a push".
	Stays string
	// Evidence is the plan's. Findings are what recovery made of it, for people to read.
	Evidence string
	Findings []string
	// Undoes names the operations that it took back wholly.
	Undoes    []string
	UndoneBy  string
	StartedAt time.Time
}

// Journal is safe for concurrent use.
type Journal struct {
	db *store.DB

	mu        sync.Mutex
	uncertain map[string]string // call key to operation id; nil until loaded
}

// New makes a Journal.
func New(db *store.DB) *Journal { return &Journal{db: db} }

// Begin records the intent of a step, and whatever with writes. They survive a
// crash of the program at once, and of the machine once flushed has returned.
func (j *Journal) Begin(ctx context.Context, step *Step, with func(*sql.Tx) error) (flushed func() error, _ error) {
	step.State = opstate.Intent
	step.Source = Planned
	step.StartedAt = time.Now()
	if err := j.db.Write(ctx, func(tx *sql.Tx) error {
		if err := with(tx); err != nil {
			return err
		}
		return j.insert(ctx, tx, step)
	}); err != nil {
		return nil, err
	}
	flushed = sync.OnceValue(j.db.Flush)
	go flushed() //nolint:errcheck // the caller gets the same error
	return flushed, nil
}

func (j *Journal) insert(ctx context.Context, tx *sql.Tx, step *Step) error {
	changes, err := encodeChanges(step.Changes)
	if err != nil {
		return err
	}
	git, err := encodeGit(step.Git)
	if err != nil {
		return err
	}
	result, err := j.db.Exec(ctx, tx, `INSERT INTO journal
		(operation_id, task_id, parent_id, client, tool, summary, command, call_key, state, runs, changes, git,
		source, undoable, stays, evidence, undoes, started_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		step.OperationID, step.TaskID, step.ParentID, step.Client, step.Tool, step.Summary, step.Command,
		step.CallKey, step.State, step.Runs, changes, git, step.Source, step.Undoable, step.Stays, step.Evidence,
		strings.Join(step.Undoes, " "), step.StartedAt.UnixMilli())
	if err != nil {
		return err
	}
	if step.Seq, err = result.LastInsertId(); err != nil || !step.Undoable {
		return err
	}
	for _, change := range step.AllChanges() {
		if !change.LosesContent() {
			continue
		}
		if _, err := j.db.Exec(ctx, tx, `INSERT OR IGNORE INTO image_uses VALUES (?, ?, ?)`,
			step.Seq, change.Before.SHA256, !change.Removes()); err != nil {
			return err
		}
	}
	return nil
}

// Finish records the outcome of a step, with its Basis. It needs no flush: if it is lost,
// recovery finds it again from the evidence. If the disk refuses it, no other
// step begins until it is written, so that this evidence stands.
func (j *Journal) Finish(ctx context.Context, step *Step, state opstate.State, findings ...string) error {
	wasUncertain := step.State == opstate.Uncertain
	step.State, step.Findings = state, findings
	ended := *step // the write may come later
	err := j.db.WriteEventually(ctx, func(tx *sql.Tx) error {
		_, err := j.db.Exec(ctx, tx, `UPDATE journal SET state = ?, basis = ?, findings = ? WHERE seq = ?`,
			state, ended.Basis, strings.Join(findings, "\n"), ended.Seq)
		if err != nil || state != opstate.Done || len(ended.Undoes) == 0 {
			return err
		}
		return j.markUndone(ctx, tx, ended.OperationID)
	})
	if wasUncertain || state == opstate.Uncertain {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.uncertain = nil
	}
	return err
}

// Narrow records that only some of a step's changes stand.
func (j *Journal) Narrow(ctx context.Context, step *Step, changes []fschange.Change) error {
	encoded, err := encodeChanges(changes)
	if err != nil {
		return err
	}
	// An undo that was made only in part has not undone its operation.
	step.Changes, step.Undoes = changes, nil
	return j.db.ChangeEventually(ctx, `UPDATE journal SET changes = ?, undoes = '' WHERE seq = ?`, encoded, step.Seq)
}

// Observed adds to an operation what was seen while its command ran. Of seen it
// takes the Changes, in an order in which they could be made, Git, Stays and Source.
func (j *Journal) Observed(ctx context.Context, operationID string, seen Step) error {
	steps, err := j.Operation(ctx, operationID)
	if err != nil || !seen.HasChanges() && seen.Stays == "" {
		return err
	}
	command := steps[len(steps)-1]
	step := Step{
		OperationID: operationID, TaskID: command.TaskID, ParentID: command.ParentID, Client: command.Client,
		Tool: command.Tool, Summary: command.Summary, State: opstate.Done, StartedAt: time.Now(),
		Changes: seen.Changes, Git: seen.Git, Stays: seen.Stays, Source: seen.Source, Undoable: seen.HasChanges(),
	}
	return j.db.WriteDurably(ctx, func(tx *sql.Tx) error { return j.insert(ctx, tx, &step) })
}

// Prune drops the settled steps that are past the limits.
func (j *Journal) Prune(ctx context.Context) error {
	_, err := j.db.Change(ctx, `DELETE FROM journal
		WHERE (started_at < ? OR seq <= (SELECT max(seq) FROM journal) - ?) AND state NOT IN ('intent', 'uncertain')
		AND NOT (undoable AND started_at > ?)`,
		time.Now().Add(-MaxAge).UnixMilli(), MaxSteps, PromisedSince(time.Now()).UnixMilli())
	return err
}

// Interrupted is what a tool is told of its step after a crash.
func (s Step) Interrupted() opstate.Interrupted {
	return opstate.Interrupted{
		OperationID: s.OperationID,
		Client:      s.Client,
		Tool:        s.Tool,
		Evidence:    s.Evidence,
		StartedAt:   s.StartedAt,
	}
}

// HasChanges reports whether the step changed a file or a repository.
func (s Step) HasChanges() bool { return len(s.Changes) > 0 || len(s.Git) > 0 }

// AllChanges adds to the Changes those of the index files, whose before-images undo needs too.
func (s Step) AllChanges() []fschange.Change {
	changes := slices.Clip(s.Changes)
	for _, repository := range s.Git {
		for _, index := range repository.Indexes {
			changes = append(changes, fschange.Change{Before: index.Before.State, After: index.After.State})
		}
	}
	return changes
}

// FileChanges leaves out the changes in git folders, which mean nothing to people.
func (s Step) FileChanges() []fschange.Change {
	return slices.DeleteFunc(slices.Clone(s.Changes), func(change fschange.Change) bool {
		return change.IsGitsOwn() || gitdir.IsInside(change.Path)
	})
}
