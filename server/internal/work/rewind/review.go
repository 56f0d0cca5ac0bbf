package rewind

import (
	"cmp"
	"context"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/run/command"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/netchange"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/reversal"
	"deskhand/server/internal/state/task"
)

// Review gives all that a task did, and its net change for a diff.
func (s *Service) Review(ctx context.Context, t task.Task) (control.TaskReview, []netchange.File, error) {
	steps, err := s.stepsOf(ctx, t)
	if err != nil {
		return control.TaskReview{}, nil, err
	}
	files := netchange.Of(ctx, s.Images, steps)
	review := control.TaskReview{
		Task: summaryOf(t, steps, files), Files: []control.TaskFile{}, Repositories: []control.TaskRepository{},
		Operations: s.timeline(steps), Irreversible: irreversible(steps),
	}
	review.Open = s.isOpen(t)
	for _, file := range files {
		review.Files = append(review.Files, file.View())
	}
	for _, change := range netGit(steps) {
		repository := control.TaskRepository{
			Path: reversal.PathOfRepository(change), Changes: append([]string{}, change.Lines()...),
			Commits: []control.TaskCommit{},
		}
		commits := madeIn(change)
		isPushed := pushedAmong(ctx, change.Root, commits)
		for _, commit := range commits {
			repository.Commits = append(repository.Commits,
				control.TaskCommit{Hash: commit.Hash, Subject: commit.Subject, Pushed: isPushed[commit.Hash]})
		}
		review.Repositories = append(review.Repositories, repository)
	}
	review.Repositories = append(review.Repositories, deletedRepositories(steps)...)
	return review, files, nil
}

func (s *Service) timeline(steps []journal.Step) []control.TaskOperation {
	operations := []control.TaskOperation{}
	for _, own := range byOperation(steps) {
		first := own[0]
		operation := control.TaskOperation{
			ID: first.OperationID, Time: first.StartedAt, Tool: first.Tool, Command: first.Command,
			Summary: journal.Summarize(own),
		}
		for _, step := range own {
			operation.Changed = operation.Changed || !hasNothingToUndo(step)
			operation.UndoneBy = cmp.Or(step.UndoneBy, operation.UndoneBy)
			operation.Unfinished = cmp.Or(operation.Unfinished, s.unfinished(step))
			operation.Stays = cmp.Or(operation.Stays, staysOf(step))
		}
		operations = append(operations, operation)
	}
	return operations
}

func (s *Service) unfinished(step journal.Step) string {
	switch {
	case step.State == opstate.Uncertain:
		return "cut short"
	case step.State == opstate.Intent, s.runningJob(step) != "":
		return "running"
	}
	return ""
}

func staysOf(step journal.Step) string {
	if step.State == opstate.NotDone {
		return ""
	}
	for _, change := range step.Git {
		if slices.ContainsFunc(change.Refs, func(move gitdir.Move) bool { return move.Pushed }) {
			return cmp.Or(step.Stays, command.Push)
		}
	}
	return step.Stays
}

// irreversible words each step that did something which no rewind takes back.
func irreversible(steps []journal.Step) []string {
	lines := []string{}
	isListed := map[string]bool{}
	for _, step := range steps {
		stays := staysOf(step)
		line := control.Capital(stays) + ": " + step.Summary
		if stays != "" && !isListed[step.OperationID+line] {
			lines = append(lines, line)
		}
		isListed[step.OperationID+line] = true
	}
	return lines
}

// FilesOf gives a task's net change at some resolved paths, or at all.
func (s *Service) FilesOf(ctx context.Context, t task.Task, paths []string) ([]netchange.File, error) {
	steps, err := s.stepsOf(ctx, t)
	if untouched := untouchedAmong(paths, steps); untouched != "" && err == nil {
		return nil, fault.Errorf(fault.NotFound, "the task did not change %s", untouched)
	}
	return Within(netchange.Of(ctx, s.Images, steps), paths), err
}

// Within keeps the files that are, or were, at or below some resolved paths. With none it keeps all.
func Within(files []netchange.File, paths []string) []netchange.File {
	choice := reversal.NewChoice(paths)
	return slices.DeleteFunc(files, func(file netchange.File) bool {
		return !choice.Touches(fschange.Change{Path: file.Path, From: file.From})
	})
}
