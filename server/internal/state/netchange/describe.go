package netchange

import (
	"cmp"
	"context"

	"deskhand/server/control"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/reversal"
	"deskhand/server/internal/state/undo"
)

// Describe shows what the steps of an operation did, with a diff as far as both sides are known.
func Describe(ctx context.Context, images *undo.Store, steps []journal.Step) control.Operation {
	operation := control.Operation{
		ID:      steps[0].OperationID,
		TaskID:  steps[0].TaskID,
		Summary: journal.Summarize(steps),
		Files:   []control.ChangedFile{},
	}
	for _, step := range steps {
		operation.UndoneBy = cmp.Or(step.UndoneBy, operation.UndoneBy)
		if step.State != opstate.Done || !step.HasChanges() {
			continue
		}
		operation.Files = append(operation.Files, reversal.Foresee(step, true)...)
		operation.WhileRan = operation.WhileRan || step.Source != journal.Planned
		operation.Job = operation.Job || step.Source == journal.WhileJobRan
	}
	diff := Diff(ctx, images, Of(ctx, images, steps), nil)
	operation.Diff, operation.Notes = diff.Text, diff.Notes
	return operation
}
