package notice

import (
	"context"
	"errors"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/work/rewind"
)

// shownAs gives the deletions that a notice had when it bore an id, oldest first.
func (b *Board) shownAs(id string) ([]*deletion, error) {
	all := b.all()
	last := slices.IndexFunc(all, func(d *deletion) bool { return d.ID == id })
	if last < 0 {
		return nil, fault.Errorf(fault.NotFound, "there is no notice %.40q", id).
			WithHint("`deskhand notices` lists them.")
	}
	client := all[last].Client
	return slices.DeleteFunc(all[:last+1], func(d *deletion) bool { return d.Client != client }), nil
}

// Dismiss leaves a notice's files deleted.
func (b *Board) Dismiss(ctx context.Context, id string) error {
	deletions, err := b.shownAs(id)
	if err != nil {
		return err
	}
	return b.remove(ctx, deletions...)
}

// Undo puts back those of a notice's files that are still gone, each as it last was. A command whose files cannot
// be put back stays in the notice, and does not hold up the others.
func (b *Board) Undo(ctx context.Context, rewinds *rewind.Service, id string) ([]control.Undone, error) {
	deletions, err := b.shownAs(id)
	if err != nil {
		return nil, err
	}
	all := []control.Undone{}
	var answered []*deletion
	var failures []error
	for _, d := range slices.Backward(deletions) {
		if files := stillGone(d.Files); len(files) > 0 {
			undone, err := rewinds.Undo(ctx, control.UndoRequest{OperationID: d.OperationID, Paths: files})
			if err != nil {
				failures = append(failures, err)
				continue
			}
			all = append(all, undone...)
		}
		answered = append(answered, d)
	}
	return all, errors.Join(append(failures, b.remove(ctx, answered...))...)
}
