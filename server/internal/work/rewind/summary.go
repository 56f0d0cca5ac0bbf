package rewind

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"deskhand/server/control"
	"deskhand/server/internal/host/code/gitdir"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/netchange"
	"deskhand/server/internal/state/opstate"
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
