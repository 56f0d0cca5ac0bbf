package recovery

import (
	"context"
	"fmt"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/state/reversal"
)

// Uncertain lists the uncertain operations, oldest first. An empty client is
// every client.
func (s *Service) Uncertain(ctx context.Context, client string) ([]control.Uncertain, error) {
	steps, err := s.Journal.Unsettled(ctx, opstate.Uncertain)
	list := []control.Uncertain{}
	for _, step := range steps {
		if records.Sees(client, step.Client) {
			operation, err := s.Journal.Operation(ctx, step.OperationID)
			if err != nil {
				return nil, err
			}
			list = append(list, describe(step, operation))
		}
	}
	return list, err
}

// describe adds to an uncertain step what changed while its command ran, which
// is both evidence and what undoing it would take back.
func describe(step journal.Step, operation []journal.Step) control.Uncertain {
	const shown = 200
	view := control.Uncertain{
		OperationID: step.OperationID, Client: step.Client, Tool: step.Tool, Summary: step.Summary,
		Evidence: step.Findings, StartedAt: step.StartedAt,
	}
	var undone []control.ChangedFile
	if step.Undoable {
		undone = reversal.Foresee(step, false)
	}
	for _, other := range operation {
		if other.Source == journal.Planned {
			continue
		}
		files := reversal.Foresee(other, false)
		isJob := other.Source == journal.WhileJobRan
		for _, file := range files[:min(len(files), shown)] {
			view.Evidence = append(view.Evidence, whenChanged(file)+file.Change)
		}
		if more := len(files) - shown; more > 0 {
			view.Evidence = append(view.Evidence,
				fmt.Sprintf("And %d more; `deskhand undo %s --dry-run` lists all.", more, step.OperationID))
		}
		view.CanChoose = isJob || slices.ContainsFunc(files, func(file control.ChangedFile) bool { return file.Late })
		if !isJob && other.Undoable {
			undone = append(undone, files...)
		}
	}
	view.CanUndo = slices.ContainsFunc(undone, func(file control.ChangedFile) bool {
		return file.Undo != control.UndoLeaves
	})
	if view.CanUndo {
		view.UndoOutcome = control.UndoOutcome(undone)
	}
	return view
}

func whenChanged(file control.ChangedFile) string {
	if file.Late {
		return "Perhaps yours, after it had stopped: "
	}
	return "While it ran: "
}

// Find returns an operation's uncertain step. Steps run one after another, so
// there is at most one.
func Find(steps []journal.Step) (journal.Step, error) {
	i := slices.IndexFunc(steps, func(step journal.Step) bool { return step.State == opstate.Uncertain })
	if i < 0 {
		return journal.Step{}, fault.Errorf(fault.NotFound, "%s is not uncertain: it is %s",
			steps[0].OperationID, steps[len(steps)-1].State)
	}
	return steps[i], nil
}

// Reconcile judges an uncertain operation again, from the evidence as it is
// now. It changes no file.
func (s *Service) Reconcile(ctx context.Context, operationID string) (journal.Step, error) {
	return s.update(ctx, operationID, func(step *journal.Step) (opstate.State, []string) {
		return s.examine(ctx, *step, false)
	})
}

// Settle records the user's word that an operation happened, or did not.
func (s *Service) Settle(ctx context.Context, operationID string, state opstate.State) (journal.Step, error) {
	return s.update(ctx, operationID, func(step *journal.Step) (opstate.State, []string) {
		step.Basis = journal.UsersWord
		return state, append(step.Findings, "The user settled it.")
	})
}

func (s *Service) update(
	ctx context.Context,
	operationID string,
	verdict func(*journal.Step) (opstate.State, []string),
) (journal.Step, error) {
	s.settling.Lock()
	defer s.settling.Unlock()
	steps, err := s.Journal.Operation(ctx, operationID)
	if err != nil {
		return journal.Step{}, err
	}
	step, err := Find(steps)
	if err != nil {
		return step, err
	}
	state, findings := verdict(&step)
	err = s.Journal.Finish(ctx, &step, state, findings...)
	for _, tell := range s.OnChange {
		tell()
	}
	return step, err
}
