// Package recovery settles the operations that a crash cut short, from the
// evidence that their plans recorded. It never runs one again.
package recovery

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/undo"
)

// Bookkeeping is the evidence of a plan that only writes to the journal, and
// so has no effect to be in doubt about.
const Bookkeeping = "bookkeeping"

// Service is safe for concurrent use.
type Service struct {
	Journal   *journal.Journal
	UndoStore *undo.Store
	Log       *slog.Logger
	// RunAfterCrash judges what a step does beyond changing files.
	RunAfterCrash func(opstate.Interrupted) (opstate.State, string)
	// OnChange are told when the uncertain operations have changed. None is added after the start.
	OnChange []func()

	settling sync.Mutex
}

// Recover settles every step that has an intent and no outcome. It must run
// before any call does.
func (s *Service) Recover(ctx context.Context) error {
	steps, err := s.Journal.Unsettled(ctx, opstate.Intent)
	if err != nil {
		return err
	}
	for _, step := range slices.Backward(steps) {
		state, findings := s.examine(ctx, step, true)
		s.Log.Warn("settled an operation that was cut short", "operation", step.OperationID, "tool", step.Tool,
			"verdict", state)
		if err := s.Journal.Finish(ctx, &step, state, findings...); err != nil {
			return err
		}
	}
	return nil
}

// examine gives a step's verdict. With mayRollBack, changes that are half made
// and untouched since are taken back, which makes them not done.
func (s *Service) examine(ctx context.Context, step journal.Step, mayRollBack bool) (opstate.State, []string) {
	state, findings := opstate.Done, []string{}
	if len(step.Changes) > 0 {
		state, findings = s.examineFiles(ctx, step, mayRollBack)
		if state != opstate.Done {
			return state, findings
		}
	}
	switch {
	case step.Evidence == Bookkeeping:
		return opstate.NotDone, findings
	case !step.Runs && step.Evidence == "":
		return state, findings
	}
	state, finding := s.RunAfterCrash(step.Interrupted())
	findings = append(findings, finding)
	if len(step.Changes) == 0 {
		return state, findings
	}
	// The edits were to stand only if a check passed, and its result is lost.
	if mayRollBack && s.rollBack(ctx, step, fschange.Progress{Made: len(step.Changes)}) == nil {
		return opstate.NotDone, append(findings, "The edits were rolled back, since their check had not reported.")
	}
	return opstate.Uncertain, findings
}

func (s *Service) examineFiles(ctx context.Context, step journal.Step, mayRollBack bool) (opstate.State, []string) {
	if mayRollBack {
		fschange.ReturnDisplaced(step.Changes, step.OperationID)
	}
	progress := fschange.Survey(step.Changes, step.OperationID)
	total := len(step.Changes)
	switch {
	case len(progress.Foreign) > 0:
		fschange.Sweep(step.Changes, step.OperationID)
		return opstate.Uncertain, describeForeign(progress, total)
	case progress.Made == total && !progress.Torn:
		fschange.Sweep(step.Changes, step.OperationID)
		return opstate.Done, []string{"Every file is as the operation would leave it."}
	case progress.Made == 0:
		fschange.Sweep(step.Changes, step.OperationID)
		return opstate.NotDone, []string{"Every file is as it was before the operation."}
	}
	half := fmt.Sprintf("%d of its %d changes were made.", progress.Made, total)
	if !mayRollBack {
		return opstate.Uncertain, []string{half}
	}
	if err := s.rollBack(ctx, step, progress); err != nil {
		return opstate.Uncertain, []string{half, "They could not be rolled back: " + err.Error()}
	}
	return opstate.NotDone, []string{half, "They were rolled back."}
}

func (s *Service) rollBack(ctx context.Context, step journal.Step, progress fschange.Progress) error {
	standing, err := s.UndoStore.Rollback(ctx, step.Changes, progress, step.OperationID)
	if len(standing) > 0 {
		return fmt.Errorf("another program has changed %s", control.Visible(fschange.List(fschange.Paths(standing))))
	}
	return err
}

func describeForeign(progress fschange.Progress, total int) []string {
	const shown = 20
	var findings []string
	for _, path := range progress.Foreign[:min(len(progress.Foreign), shown)] {
		findings = append(findings,
			control.Visible(path)+" is neither as it was before, nor as the operation would leave it.")
	}
	if more := len(progress.Foreign) - shown; more > 0 {
		findings = append(findings, fmt.Sprintf("The same holds for %d more paths.", more))
	}
	if total > 1 {
		findings = append(findings,
			fmt.Sprintf("The other files fit about %d of its %d changes being made.", progress.Made, total))
	}
	return findings
}
