package journal

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/store"
)

const selectSteps = `SELECT seq, operation_id, task_id, parent_id, client, tool, summary, command, call_key, state,
	basis, runs, changes, git, source, undoable, stays, evidence, findings, undoes, undone_by, started_at FROM journal `

func (j *Journal) steps(ctx context.Context, where string, args ...any) ([]Step, error) {
	_ = j.db.CatchUp(ctx) // while the fault lasts, what is stored can still be read
	return store.Rows(ctx, j.db, scanStep, selectSteps+where, args...)
}

func scanStep(rows *sql.Rows) (Step, error) {
	var step Step
	var changes, git, findings, undoes string
	var started int64
	err := rows.Scan(&step.Seq, &step.OperationID, &step.TaskID, &step.ParentID, &step.Client, &step.Tool,
		&step.Summary, &step.Command, &step.CallKey, &step.State, &step.Basis, &step.Runs, &changes, &git,
		&step.Source, &step.Undoable, &step.Stays, &step.Evidence, &findings, &undoes, &step.UndoneBy, &started)
	if err != nil {
		return step, err
	}
	if findings != "" {
		step.Findings = strings.Split(findings, "\n")
	}
	step.StartedAt = store.Time(started)
	step.Undoes = strings.Fields(undoes)
	if step.Git, err = decodeGit(git); err != nil {
		return step, err
	}
	step.Changes, err = decodeChanges(changes)
	return step, err
}

// Operation returns an operation's steps in order; there is at least one.
func (j *Journal) Operation(ctx context.Context, id string) ([]Step, error) {
	steps, err := j.steps(ctx, `WHERE operation_id = ? ORDER BY seq`, id)
	if err == nil && len(steps) == 0 {
		return nil, noSuchOperation(id)
	}
	return steps, err
}

// OperationOf is Operation for a client, which sees only its own. An empty
// client sees all.
func (j *Journal) OperationOf(ctx context.Context, client, id string) ([]Step, error) {
	steps, err := j.Operation(ctx, id)
	if err == nil && !records.Sees(client, steps[0].Client) {
		return nil, noSuchOperation(id)
	}
	return steps, err
}

// Children returns the steps of the calls that an operation's script or loop made, oldest first.
func (j *Journal) Children(ctx context.Context, operationID string) ([]Step, error) {
	return j.steps(ctx, `WHERE parent_id = ? AND parent_id != '' ORDER BY seq`, operationID)
}

// OfTask returns a task's steps, oldest first.
func (j *Journal) OfTask(ctx context.Context, taskID string) ([]Step, error) {
	return j.steps(ctx, `WHERE task_id = ? ORDER BY seq`, taskID)
}

// TaskVersion is the same for as long as a task's steps are.
func (j *Journal) TaskVersion(ctx context.Context, taskID string) (version string, _ error) {
	err := j.db.QueryRowContext(ctx, `SELECT printf('%d %d %d %d', count(*), max(seq), total(state = 'done'),
		total(undone_by != '')) FROM journal WHERE task_id = ?`, taskID).Scan(&version)
	return version, err
}

// Summarize describes an operation in one line.
func Summarize(steps []Step) string {
	if more := Calls(steps) - 1; more > 0 {
		return fmt.Sprintf("%s, and %d more in a batch", steps[0].Summary, more)
	}
	return steps[0].Summary
}

// Calls counts the calls of an operation: one, or those of a batch.
func Calls(steps []Step) (count int) {
	for _, step := range steps {
		if step.Source == Planned {
			count++
		}
	}
	return count
}

func noSuchOperation(id string) *fault.Error {
	return fault.Errorf(fault.NotFound, "there is no operation %.40q", id).
		WithHint("list_changes, or `deskhand activity list --changed`, shows the operations that can be undone.")
}

// Unsettled returns the steps in the state Intent or opstate.Uncertain, oldest first.
func (j *Journal) Unsettled(ctx context.Context, state opstate.State) ([]Step, error) {
	return j.steps(ctx, `WHERE state IN ('intent', 'uncertain') AND state = ? ORDER BY seq`, state)
}

// UncertainTwin returns the uncertain operation that a call would repeat, or "".
func (j *Journal) UncertainTwin(ctx context.Context, callKey string) (string, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.uncertain == nil {
		if err := j.db.CatchUp(ctx); err != nil {
			return "", err
		}
		steps, err := j.Unsettled(ctx, opstate.Uncertain)
		if err != nil {
			return "", err
		}
		j.uncertain = map[string]string{}
		for _, step := range steps {
			j.uncertain[step.CallKey] = step.OperationID
		}
	}
	return j.uncertain[callKey], nil
}

// Changes calls visit with the done steps that changed files or repositories since a time,
// newest first, until it returns false. An empty client is every client.
func (j *Journal) Changes(ctx context.Context, since time.Time, client string, visit func(Step) bool) error {
	const page = 200
	for before := int64(1) << 62; ; {
		steps, err := j.steps(ctx, `WHERE seq < ?1
			AND seq >= (SELECT min(seq) FROM journal INDEXED BY journal_time WHERE started_at >= ?2)
			AND started_at >= ?2 AND state = 'done' AND (changes != '[]' OR git != '') AND ?3 IN ('', client)
			ORDER BY seq DESC LIMIT ?4`,
			before, store.Millis(since), client, page)
		if err != nil {
			return err
		}
		for _, step := range steps {
			before = step.Seq
			if !visit(step) {
				return nil
			}
		}
		if len(steps) < page {
			return nil
		}
	}
}

// OthersSince lists the steps that have changed something since a time, or are
// doing so, in other operations than one.
func (j *Journal) OthersSince(ctx context.Context, since time.Time, exceptOperationID string) ([]Step, error) {
	return j.steps(ctx,
		`WHERE started_at >= ? AND operation_id != ? AND state != 'not_done' AND (changes != '[]' OR git != '')`,
		store.Millis(since), exceptOperationID)
}

// Arrivals lists the changes that have created something, or moved it, to a
// path that holds a name in plain ASCII.
func (j *Journal) Arrivals(ctx context.Context, name string) ([]fschange.Change, error) {
	steps, err := j.steps(ctx, `WHERE state != 'not_done' AND undoes = '' AND instr(changes, ?)`, name)
	var arrivals []fschange.Change
	for _, step := range steps {
		for _, change := range step.Changes {
			if change.Before.Kind == fschange.Absent && strings.Contains(change.Path, name) {
				arrivals = append(arrivals, change)
			}
		}
	}
	return arrivals, err
}
