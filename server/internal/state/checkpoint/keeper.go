// Package checkpoint keeps a workspace's files before a command runs, and
// afterwards records in the journal what changed, so that it can be undone.
// Only files whose size, dates or identity have changed are read.
package checkpoint

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/host/fs/walk"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/undo"
)

// Mark names a checkpoint. The zero Mark is none.
type Mark struct {
	Root     string    `json:"root"`
	Snapshot string    `json:"snapshot"`
	Taken    time.Time `json:"taken"`
	// Clock is earlier than the date of any file that the command makes.
	Clock time.Time `json:"clock,omitzero"`
	// Repositories are the marks of the workspace's git folders.
	Repositories []Mark `json:"repositories,omitempty"`
	// Trees, in the mark of a git folder, gives the workspace's work trees by the names of their git folders in it.
	Trees map[string]string `json:"trees,omitempty"`
}

// withRepositories adds to some marks those of their git folders.
func withRepositories(marks []Mark) []Mark {
	all := slices.Clone(marks)
	for _, mark := range marks {
		all = append(all, mark.Repositories...)
	}
	return all
}

// Keeper takes checkpoints. It is safe for concurrent use.
type Keeper struct {
	home    string // Deskhand's own folder, which is left out
	images  *undo.Store
	journal *journal.Journal
	limits  limits

	mu         sync.Mutex
	workspaces map[string]*workspace
}

// workspace is what is known of one root. Whoever has its turn may use it.
type workspace struct {
	root string
	turn chan struct{}
	// isGit says that it is a git folder, whose objects may take up to objectLimit.
	isGit       bool
	objectLimit int64
	// trees and objectBytes are found once for each snapshot.
	summarized  *snapshot
	trees       []string
	objectBytes int64

	latest    *snapshot  // nil until it is needed
	stampList *stampList // of latest, or out of date, or nil
	saved     string     // the name of latest on disk, if it is there
	used      time.Time
	tracked   map[string]trackedFiles
	renewed   time.Time // when latest's images were last known to be kept
	evictions int64     // of the image store, then
}

// New makes a Keeper whose snapshots lie in Deskhand's folder, home.
func New(home string, images *undo.Store, operations *journal.Journal) *Keeper {
	return &Keeper{
		home:       home,
		images:     images,
		journal:    operations,
		limits:     usualLimits,
		workspaces: map[string]*workspace{},
	}
}

// enter waits for a workspace's turn. leave gives it up.
func (k *Keeper) enter(ctx context.Context, root string) (*workspace, error) {
	k.mu.Lock()
	w := k.workspaces[fspath.Key(root)]
	if w == nil {
		w = &workspace{root: root, turn: make(chan struct{}, 1), tracked: map[string]trackedFiles{}}
		k.workspaces[fspath.Key(root)] = w
	}
	k.mu.Unlock()
	select {
	case w.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w.used = time.Now()
	if w.latest == nil {
		w.latest, w.saved = k.loadNewest(root)
	}
	return w, nil
}

func (w *workspace) leave() { <-w.turn }

func (k *Keeper) look(ctx context.Context, w *workspace) (*survey, error) {
	same := unchangedSince(w.root, w.latest)
	if w.stampList.confirms(w.latest) {
		return same, nil
	}
	found, err := k.survey(ctx, w)
	if err == nil {
		w.stampList = found.stampList()
	}
	return found, err
}

// Take makes sure that the workspace's files and repositories, as they are now, can be restored.
func (k *Keeper) Take(ctx context.Context, root string) (Mark, error) {
	files, err := k.take(ctx, root, func(*workspace) {})
	if err == nil {
		files.Repositories, err = k.takeRepositories(ctx, withTreeAbove(root, files.trees))
		files.Clock = walk.FileClock()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return Mark{}, fault.Errorf(fault.Timeout,
			"the first checkpoint of %s is not finished, so the command was not started", root).
			WithHint("Repeat the call: it goes on from where it stopped.")
	}
	return files.Mark, err
}

// taken is a mark, with what its snapshot holds of Git.
type taken struct {
	Mark
	trees       []string
	objectBytes int64
}

func (k *Keeper) take(ctx context.Context, root string, setUp func(*workspace)) (taken, error) {
	w, err := k.enter(ctx, root)
	if err != nil {
		return taken{}, err
	}
	defer w.leave()
	setUp(w)
	if err := k.renew(ctx, w); err != nil {
		return taken{}, err
	}
	found, err := k.look(ctx, w)
	if err != nil {
		return taken{}, err
	}
	err = k.keep(ctx, w, found)
	if err == nil && w.saved == "" {
		w.saved, err = k.save(root, w.latest)
	}
	w.summarize()
	return taken{Mark{Root: root, Snapshot: w.saved, Taken: found.began}, w.trees, w.objectBytes}, err
}

func (w *workspace) replace(latest *snapshot) {
	if latest != w.latest {
		w.latest, w.saved = latest, ""
	}
}
