package netchange

import (
	"cmp"
	"context"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/reversal"
	"deskhand/server/internal/state/undo"
)

// Describe shows what an operation did, with the calls of its script or loop, and their diff.
func Describe(ctx context.Context, images *undo.Store, own, children []journal.Step) control.Operation {
	operation := control.Operation{
		ID:      own[0].OperationID,
		TaskID:  own[0].TaskID,
		Summary: journal.Summarize(own),
		Files:   []control.ChangedFile{},
	}
	for _, step := range own {
		operation.UndoneBy = cmp.Or(step.UndoneBy, operation.UndoneBy)
	}
	steps := slices.Concat(own, children)
	for _, step := range steps {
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
