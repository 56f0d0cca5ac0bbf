package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/text/textfile"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
)

// A diff is for a person to read, so it takes in only so much.
const (
	maxDiffedFileBytes = 1 << 20
	maxDiffedBytes     = 8 << 20
	maxDiffedFiles     = 200
)

// Describe shows what the steps of an operation did to files, with a diff as far as both sides are known.
func (s *Store) Describe(ctx context.Context, steps []journal.Step) control.Operation {
	operation := control.Operation{
		ID:      steps[0].OperationID,
		Summary: journal.Summarize(steps),
		Files:   []control.ChangedFile{},
	}
	var edits []fschange.Change
	for _, step := range steps {
		if step.UndoneBy != "" {
			operation.UndoneBy = step.UndoneBy
		}
		if step.State != opstate.Done {
			continue
		}
		operation.Files = append(operation.Files, Foresee(step.Changes, true)...)
		for _, change := range step.Changes {
			operation.WhileRan = operation.WhileRan || step.Source != journal.Planned
			operation.Job = operation.Job || step.Source == journal.WhileJobRan
			if change.From == "" && (change.Before.Kind == fschange.File || change.After.Kind == fschange.File) {
				edits = append(edits, change)
			}
		}
	}
	operation.Diff, operation.Notes = s.diffOf(ctx, edits)
	return operation
}

func (s *Store) diffOf(ctx context.Context, edits []fschange.Change) (_ string, notes []string) {
	var diff strings.Builder
	var taken int
	for i, edit := range edits {
		if i == maxDiffedFiles || taken > maxDiffedBytes {
			return diff.String(), append(notes,
				fmt.Sprintf("The diff leaves out the last %d of %d files.", len(edits)-i, len(edits)))
		}
		oldLabel, before, beforeErr := s.textOf(ctx, edit.Path, edit.Before)
		newLabel, after, afterErr := s.textOf(ctx, edit.Path, edit.After)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			notes = append(notes, fmt.Sprintf("No diff of %s: %v.", edit.Path, err))
			continue
		}
		taken += len(before) + len(after)
		diff.WriteString(textfile.Diff(oldLabel, newLabel, before, after))
	}
	return diff.String(), notes
}

// textOf finds what a file held in a state. Only before-images are kept, so
// what an operation wrote is either still on disk or a later one's image.
func (s *Store) textOf(ctx context.Context, path string, state fschange.State) (label, text string, _ error) {
	if state.Kind != fschange.File {
		return "/dev/null", "", nil
	}
	if state.Size > maxDiffedFileBytes {
		return "", "", errors.New("it is over 1 MiB")
	}
	content, now, err := fschange.Read(path, maxDiffedFileBytes)
	if err != nil || now.SHA256 != state.SHA256 {
		image, err := s.Content(ctx, state.SHA256)()
		if err != nil {
			return "", "", errors.New("what it held then is not kept")
		}
		defer image.Close()
		if content, err = io.ReadAll(image); err != nil {
			return "", "", err
		}
	}
	document, err := textfile.Parse(content, "")
	if err != nil {
		return "", "", errors.New("it is not text")
	}
	return path, document.Text, nil
}
