package rewind

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"sync"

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

// summaryCache spares a list of tasks from reading all their steps again.
type summaryCache struct {
	mu   sync.Mutex
	byID map[string]cachedSummary
}

type cachedSummary struct {
	version string
	task    control.Task
}

func (c *summaryCache) get(id, version string) (control.Task, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	cached := c.byID[id]
	return cached.task, cached.version == version
}

func (c *summaryCache) put(version string, task control.Task) {
	const most = 1000
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byID == nil || len(c.byID) >= most {
		c.byID = map[string]cachedSummary{}
	}
	c.byID[task.ID] = cachedSummary{version, task}
}

// List sums up a page of an owner's tasks.
func (s *Service) List(ctx context.Context, owner string, offset, limit int) ([]control.Task, error) {
	tasks, err := s.Tasks.List(ctx, owner, offset, limit)
	if err != nil {
		return nil, err
	}
	summaries := []control.Task{}
	for _, t := range tasks {
		version, err := s.Journal.TaskVersion(ctx, t.ID)
		if err != nil {
			return nil, err
		}
		summary, isCached := s.summaries.get(t.ID, version)
		if !isCached {
			steps, err := s.stepsOf(ctx, t)
			if err != nil {
				return nil, err
			}
			summary = summaryOf(t, steps, netchange.Of(ctx, s.Images, steps))
			s.summaries.put(version, summary)
		}
		summary.Open = s.isOpen(t)
		summaries = append(summaries, summary)
	}
	return summaries, nil
}

func (s *Service) isOpen(t task.Task) bool {
	return slices.ContainsFunc(s.Tasks.OpenOf(t.Client), func(open task.Task) bool { return open.ID == t.ID })
}

func summaryOf(t task.Task, steps []journal.Step, files []netchange.File) control.Task {
	summary := control.Task{
		ID: t.ID, Client: t.Client, Title: t.Title, Folders: append([]string{}, t.Folders...),
		StartedAt: t.StartedAt, ChangedAt: t.StartedAt, FileCount: len(files),
	}
	operations := map[string]bool{}
	var hasChanged, stands bool
	for _, step := range steps {
		operations[step.OperationID] = true
		summary.ChangedAt = step.StartedAt
		if step.State != opstate.Done || !step.HasChanges() {
			continue
		}
		hasChanged = true
		takesOwnBack := len(step.Undoes) > 0 && operations[step.Undoes[0]]
		stands = stands || step.UndoneBy == "" && !takesOwnBack
	}
	repositories := netGit(steps)
	var commits []gitdir.Commit
	for _, repository := range repositories {
		commits = append(commits, madeIn(repository)...)
	}
	summary.OperationCount, summary.CommitCount = len(operations), len(commits)
	summary.CanRewind, summary.Rewound = stands, hasChanged && !stands
	if summary.Title == "" {
		summary.Title = titleOf(steps)
	}
	return summary
}

// netGit gives what still stands in each repository. A rewind's own changes cancel others out,
// but not where it moved or removed the git folder, so only what is not undone counts.
func netGit(steps []journal.Step) (net []gitdir.Change) {
	var all, notUndone []gitdir.Change
	for _, step := range steps {
		if step.State != opstate.Done {
			continue
		}
		all = append(all, step.Git...)
		if step.UndoneBy == "" && step.Source != journal.Planned { // only a rewind plans its changes in Git
			notUndone = append(notUndone, step.Git...)
		}
	}
	for _, change := range gitdir.Net(all) {
		if change = change.OnlyAsIn(notUndone); !change.IsEmpty() || len(change.Commits) > 0 {
			net = append(net, change)
		}
	}
	return net
}

// deletedRepositories lists the git folders that a step has removed, unless that was taken back.
func deletedRepositories(steps []journal.Step) (repositories []control.TaskRepository) {
	for _, step := range standing(slices.Clone(steps)) {
		for _, change := range step.FileChanges() {
			isGitFolder := change.Before.Kind == fschange.Dir && filepath.Base(change.Path) == ".git"
			if step.State == opstate.Done && isGitFolder {
				repositories = append(repositories, control.TaskRepository{
					Path: change.Path, Changes: []string{"delete the repository"}, Commits: []control.TaskCommit{},
				})
			}
		}
	}
	return repositories
}

func madeIn(repository gitdir.Change) []gitdir.Commit {
	return slices.DeleteFunc(slices.Clone(repository.Commits), func(commit gitdir.Commit) bool { return commit.Gone })
}

// titleOf names a task that has no title by its first commit, or else by its first change. It stays so after a rewind.
func titleOf(steps []journal.Step) string {
	const longest = 80
	var title string
	for _, step := range steps {
		for _, change := range step.Git {
			if commits := madeIn(change); len(commits) > 0 {
				return control.Clip(commits[0].Subject, longest)
			}
		}
		for _, change := range step.FileChanges() {
			if title == "" && change.After.Kind != fschange.Dir && change.Before.Kind != fschange.Dir {
				title = "Work on " + filepath.Base(change.Path)
			}
		}
	}
	if title == "" && len(steps) > 0 {
		title = steps[0].Summary
	}
	return control.Clip(title, longest)
}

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
	places := map[string]int{}
	byOperation := map[string][]journal.Step{}
	for _, step := range steps {
		byOperation[step.OperationID] = append(byOperation[step.OperationID], step)
		if _, isKnown := places[step.OperationID]; !isKnown {
			places[step.OperationID] = len(operations)
			operations = append(operations, control.TaskOperation{
				ID: step.OperationID, Time: step.StartedAt, Tool: step.Tool, Command: step.Command,
			})
		}
		operation := &operations[places[step.OperationID]]
		operation.Changed = operation.Changed || !hasNothingToUndo(step)
		operation.UndoneBy = cmp.Or(step.UndoneBy, operation.UndoneBy)
		operation.Unfinished = cmp.Or(operation.Unfinished, s.unfinished(step))
		operation.Stays = cmp.Or(operation.Stays, staysOf(step))
	}
	for i, operation := range operations {
		operations[i].Summary = journal.Summarize(byOperation[operation.ID])
	}
	return operations
}

func (s *Service) unfinished(step journal.Step) string {
	switch {
	case step.State == opstate.Uncertain:
		return "cut short"
	case step.State == opstate.Intent:
		return "running"
	case !step.Runs:
		return ""
	}
	if record, found := s.Jobs.OfOperation(step.OperationID); found && record.Status.Active() {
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
