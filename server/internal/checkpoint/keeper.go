// Package checkpoint keeps a workspace's files before a command runs, and
// afterwards records in the journal what changed, so that it can be undone.
// Only files whose size, dates or identity have changed are read.
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/host/fschange"
	"deskhand/server/internal/host/fspath"
	"deskhand/server/internal/journal"
	"deskhand/server/internal/undo"
)

// Mark names a checkpoint. The zero Mark is none.
type Mark struct {
	Root     string    `json:"root"`
	Snapshot string    `json:"snapshot"`
	Taken    time.Time `json:"taken"`
}

// Keeper takes checkpoints. It is safe for concurrent use.
type Keeper struct {
	home    string // Deskhand's own folder, which is left out
	images  *undo.Images
	journal *journal.Journal

	mu         sync.Mutex
	workspaces map[string]*workspace
}

// workspace is what is known of one root. Whoever has its turn may use it.
type workspace struct {
	root string
	turn chan struct{}

	latest    *snapshot // nil until it is needed
	outline   *outline  // of latest, or out of date, or nil
	saved     string    // the name of latest on disk, if it is there
	used      time.Time
	tooLarge  time.Time // when it was last found over the limit
	renewed   time.Time // when latest's images were last known to be kept
	evictions int64     // of the image store, then
}

// New makes a Keeper whose snapshots lie in Deskhand's folder, home.
func New(home string, images *undo.Images, operations *journal.Journal) *Keeper {
	return &Keeper{home: home, images: images, journal: operations, workspaces: map[string]*workspace{}}
}

// enter waits for a workspace's turn. leave gives it up.
func (k *Keeper) enter(ctx context.Context, root string) (*workspace, error) {
	k.mu.Lock()
	w := k.workspaces[fspath.Key(root)]
	if w == nil {
		w = &workspace{root: root, turn: make(chan struct{}, 1)}
		k.workspaces[fspath.Key(root)] = w
	}
	k.mu.Unlock()
	select {
	case w.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if w.used = time.Now(); w.latest == nil {
		w.latest, w.saved = k.loadNewest(root)
	}
	return w, nil
}

func (w *workspace) leave() { <-w.turn }

// Coverage says whether a command in a workspace would get a checkpoint, and
// tells the user in a sentence.
func (k *Keeper) Coverage(ctx context.Context, root string) (covered bool, note string, err error) {
	const verdictHolds = 5 * time.Minute
	w, err := k.enter(ctx, root)
	if err != nil {
		return false, "", err
	}
	defer w.leave()
	if time.Since(w.tooLarge) > verdictHolds && (len(w.latest.Files) == 0 || !w.tooLarge.IsZero()) {
		if _, err := k.look(ctx, w); err != nil {
			return false, "", err
		}
	}
	if !w.tooLarge.IsZero() {
		return false, fmt.Sprintf("No checkpoint is taken: %s is over the limit of %d files or %d MiB, not counting ignored ones.", root, maxEntries, maxBytes>>20), nil
	}
	return true, fmt.Sprintf("Changes to the files in %s can be undone. Not covered: ignored files, .git, files over %d MiB, and anything outside it.", root, maxFileSize>>20), nil
}

func (k *Keeper) look(ctx context.Context, w *workspace) (*survey, error) {
	if began := time.Now(); w.outline.confirms(w.latest) {
		return &survey{root: w.root, base: w.latest, began: began, skipped: w.latest.Skipped}, nil
	}
	found, err := look(ctx, w.root, k.home, w.latest)
	if err != nil {
		return nil, err
	}
	w.outline = found.outline()
	if w.tooLarge = (time.Time{}); found.overLimit {
		w.tooLarge = time.Now()
	}
	return found, nil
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
	if found.overLimit { // the pop-up promised an undo
		return Mark{}, control.Errorf(control.StaleFile, "%s has grown too large for a checkpoint, so the command was not started", root).
			WithHint("Repeat the call to run it without one.")
	}
	err = k.keep(ctx, w, found)
	if errors.Is(err, context.DeadlineExceeded) {
		return Mark{}, control.Errorf(control.Timeout, "the first checkpoint of %s is not finished, so the command was not started", root).
			WithHint("Repeat the call: it goes on from where it stopped.")
	}
	if err == nil && w.saved == "" {
		w.saved, err = k.save(root, w.latest)
	}
	return Mark{Root: root, Snapshot: w.saved, Taken: found.began}, err
}

// keep stores the content of the dirty files and makes the result the latest
// snapshot. If it fails, what it has stored need not be read again.
func (k *Keeper) keep(ctx context.Context, w *workspace, found *survey) (err error) {
	const batchBytes, batchFiles = 8 << 20, 2000
	pending := slices.Sorted(maps.Keys(found.dirty))
	for len(pending) > 0 && err == nil {
		batch, done, size := map[string]undo.Image{}, 0, 0
		for ; done < min(len(pending), batchFiles) && size < batchBytes; done++ {
			rel := pending[done]
			read, content := found.read(rel)
			found.dirty[rel], size = read, size+len(content)
			if hash := read.State.SHA256; hash != "" && hash != found.base.Files[rel].State.SHA256 {
				batch[hash] = undo.Image{SHA256: hash, Size: read.State.Size, Content: fschange.Bytes(content)}
			}
		}
		if err = k.store(ctx, batch); err == nil {
			pending = pending[done:]
		}
	}
	for _, rel := range pending {
		delete(found.dirty, rel)
	}
	w.replace(found.result())
	return err
}

func (k *Keeper) store(ctx context.Context, batch map[string]undo.Image) error {
	if len(batch) == 0 {
		return ctx.Err()
	}
	return k.images.Keep(ctx, slices.Collect(maps.Values(batch)))
}

func (w *workspace) replace(latest *snapshot) {
	if latest != w.latest {
		w.latest, w.saved = latest, ""
	}
}

// renew keeps the images of unchanged files from expiring, and forgets the
// files whose image has gone, so that they are read again.
func (k *Keeper) renew(ctx context.Context, w *workspace) error {
	evictions := k.images.Evictions()
	if evictions == w.evictions && time.Since(w.renewed) < 24*time.Hour {
		return nil
	}
	paths := map[string][]string{}
	for rel, f := range w.latest.Files {
		if hash := f.State.SHA256; hash != "" {
			paths[hash] = append(paths[hash], rel)
		}
	}
	missing, err := k.images.Renew(ctx, slices.Collect(maps.Keys(paths)))
	if err != nil {
		return err
	}
	without := &survey{base: w.latest, skipped: w.latest.Skipped}
	for _, hash := range missing {
		without.gone = append(without.gone, paths[hash]...)
	}
	w.replace(without.result())
	w.renewed, w.evictions = time.Now(), evictions
	return nil
}
