// Package checkpoint keeps a workspace's files before a command runs, and
// afterwards records in the journal what changed, so that it can be undone.
// Only files whose size, dates or identity have changed are read.
package checkpoint

import (
	"context"
	"errors"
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

// Take makes sure that the workspace's files, as they are now, can be restored.
func (k *Keeper) Take(ctx context.Context, root string) (Mark, error) {
	w, err := k.enter(ctx, root)
	if err != nil {
		return Mark{}, err
	}
	defer w.leave()
	if err := k.renew(ctx, w); err != nil {
		return Mark{}, err
	}
	found, err := k.look(ctx, w)
	if err != nil {
		return Mark{}, err
	}
	err = k.keep(ctx, w, found)
	if errors.Is(err, context.DeadlineExceeded) {
		return Mark{}, fault.Errorf(fault.Timeout,
			"the first checkpoint of %s is not finished, so the command was not started", root).
			WithHint("Repeat the call: it goes on from where it stopped.")
	}
	if err == nil && w.saved == "" {
		w.saved, err = k.save(root, w.latest)
	}
	return Mark{Root: root, Snapshot: w.saved, Taken: found.began, Clock: walk.FileClock()}, err
}

func (w *workspace) replace(latest *snapshot) {
	if latest != w.latest {
		w.latest, w.saved = latest, ""
	}
}
