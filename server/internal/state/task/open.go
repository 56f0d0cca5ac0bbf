package task

import (
	"context"
	"slices"
	"strings"
	"time"

	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/store"
)

type openTask struct {
	Task
	lastCall time.Time
}

// Place is where a call works. Both members are empty for one that names no path.
type Place struct {
	Path string
	// Workspace holds the path, if one does.
	Workspace string
}

// depthAt is the length of the task's innermost folder that holds a path, or 0.
func (t *Task) depthAt(path string) (depth int) {
	for _, folder := range t.Folders {
		if path != "" && fspath.Within(folder, path) {
			depth = max(depth, len(folder))
		}
	}
	return depth
}

func (t *Task) overlaps(other *Task) bool {
	holdsFolderOf := func(a, b *Task) bool {
		return slices.ContainsFunc(b.Folders, func(folder string) bool { return a.depthAt(folder) > 0 })
	}
	return len(t.Folders) == 0 || holdsFolderOf(t, other) && holdsFolderOf(other, t)
}

func (s *Store) closeIdle() {
	s.open = slices.DeleteFunc(s.open, func(t *openTask) bool { return time.Since(t.lastCall) > Idle })
}

func (s *Store) joinable(client string) (tasks []*openTask) {
	s.closeIdle()
	for _, t := range s.open {
		if t.Client == client && t.Joinable {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

// liesWithin reports whether one of the task's folders is at or below a path.
func (t *Task) liesWithin(path string) bool {
	return slices.ContainsFunc(t.Folders, func(folder string) bool { return fspath.Within(path, folder) })
}

// holding gives the newest of the tasks whose folder lies nearest above a path, or nil.
// A command is often run from above its task's folder, so a newer one below the path comes first.
func holding(tasks []*openTask, path string) (nearest *openTask) {
	depth := 1
	for _, t := range tasks {
		if t.depthAt(path) >= depth {
			nearest, depth = t, t.depthAt(path)
		} else if t.liesWithin(path) {
			nearest = t
		}
	}
	return nearest
}

// Begin starts a task with a title, and ends the client's earlier one in those folders.
func (s *Store) Begin(ctx context.Context, client, title string, folders []string) (Task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	begun := newTask(store.NewID("task"), client, title)
	begun.Folders, begun.Joinable = folders, true
	for _, earlier := range s.joinable(client) {
		if !earlier.overlaps(&begun.Task) {
			continue
		}
		earlier.Joinable, earlier.lastCall = false, time.Time{}
		if err := s.save(ctx, earlier.Task); err != nil {
			return Task{}, err
		}
	}
	return begun.Task, s.add(ctx, begun)
}

func newTask(id, client, title string) *openTask {
	now := time.Now()
	return &openTask{Task: Task{ID: id, Client: client, Title: title, StartedAt: now}, lastCall: now}
}

func (s *Store) add(ctx context.Context, t *openTask) error {
	if err := s.save(ctx, t.Task); err != nil {
		return err
	}
	s.open = append(s.open, t)
	return nil
}

// Join gives the task that a client's change belongs to, and begins one if none fits.
// A change outside every workspace, or at no path, joins the task that was called last.
func (s *Store) Join(ctx context.Context, client string, place Place) (id string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if joined := s.fitting(client, place); joined != nil {
		return joined.ID, s.enter(ctx, joined, place)
	}
	begun := newTask(store.NewID("task"), client, "")
	begun.Joinable = true
	begun.addWorkspace(place)
	return begun.ID, s.add(ctx, begun)
}

// WouldJoin is the task that Join would give, or "" if it would begin one.
func (s *Store) WouldJoin(client string, place Place) (id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if joined := s.fitting(client, place); joined != nil {
		return joined.ID
	}
	return ""
}

func (s *Store) fitting(client string, place Place) *openTask {
	tasks := s.joinable(client)
	joined := holding(tasks, place.Path)
	if joined == nil && place.Workspace != "" {
		tasks = slices.DeleteFunc(tasks, func(t *openTask) bool { return len(t.Folders) > 0 })
	}
	if joined == nil && len(tasks) > 0 {
		joined = slices.MaxFunc(tasks, func(a, b *openTask) int { return a.lastCall.Compare(b.lastCall) })
	}
	return joined
}

// JoinOwn is Join for work that is a task by itself, such as a workflow.
func (s *Store) JoinOwn(ctx context.Context, id, client, title string, place Place) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.open, func(t *openTask) bool { return t.ID == id }); i >= 0 {
		return s.enter(ctx, s.open[i], place)
	}
	own := newTask(id, client, title)
	if stored, err := s.Get(ctx, client, id); err == nil {
		own.Task = stored
	}
	own.addWorkspace(place)
	return s.add(ctx, own)
}

func (s *Store) enter(ctx context.Context, t *openTask, place Place) error {
	t.lastCall = time.Now()
	if !t.addWorkspace(place) {
		return nil
	}
	return s.save(ctx, t.Task)
}

func (t *Task) addWorkspace(place Place) (added bool) {
	if place.Workspace == "" || t.depthAt(place.Path) > 0 || t.liesWithin(place.Path) {
		return false
	}
	t.Folders = append(slices.Clip(t.Folders), place.Workspace)
	return true
}

// NoteCall keeps open the client's task at a path. A call that names none, as
// waiting for a job does, keeps all its tasks open.
func (s *Store) NoteCall(client, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tasks := s.joinable(client)
	if path != "" {
		if t := holding(tasks, path); t != nil {
			t.lastCall = time.Now()
		}
		return
	}
	if len(tasks) == 0 {
		return
	}
	// They keep their order, which tells the one that was called last.
	latest := slices.MaxFunc(tasks, func(a, b *openTask) int { return a.lastCall.Compare(b.lastCall) })
	now := time.Now()
	for _, t := range tasks {
		t.lastCall = now.Add(-time.Millisecond)
	}
	latest.lastCall = now
}

// OpenOf lists the tasks that a client's changes may join now, oldest first.
func (s *Store) OpenOf(client string) (tasks []Task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.joinable(client) {
		tasks = append(tasks, t.Task)
	}
	return tasks
}

// IDFor gives the id of the task of a workflow or a loop.
func IDFor(workID string) string {
	_, random, _ := strings.Cut(workID, "_")
	return "task_" + random
}
