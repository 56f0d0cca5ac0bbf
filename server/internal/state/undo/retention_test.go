package undo

import (
	"bytes"
	"database/sql"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/state/store"
)

func noise(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

// destroy keeps some content, and journals a step that deleted it or, with livesOn, replaced it.
func destroy(t *testing.T, images *Store, content []byte, livesOn bool) (operationID string) {
	t.Helper()
	image := Image{fschange.Hash(content), int64(len(content)), fschange.Bytes(content)}
	change := fschange.Change{
		Path:   "file",
		Before: fschange.State{Kind: fschange.File, Size: image.Size, SHA256: image.SHA256},
	}
	if livesOn {
		change.After.Kind = fschange.File
	}
	step := &journal.Step{OperationID: store.NewID("op"), Changes: []fschange.Change{change}, Undoable: true}
	steps := journal.New(images.db)
	must(t, images.KeepWith(t.Context(), []Image{image}, func(record func(*sql.Tx) error) error {
		flushed, err := steps.Begin(t.Context(), step, record)
		return errors.Join(err, flushed())
	}))
	must(t, steps.Finish(t.Context(), step, opstate.Done))
	images.Promised(step.Changes)
	return step.OperationID
}

func isUndoable(t *testing.T, images *Store, operationID string) bool {
	t.Helper()
	steps, err := journal.New(images.db).Operation(t.Context(), operationID)
	must(t, err)
	source, err := images.Content(t.Context(), steps[0].Changes[0].Before.SHA256)()
	if err == nil {
		must(t, source.Close())
	}
	if steps[0].Undoable != (err == nil) {
		t.Errorf("undoable is %t, but opening its image gives %v", steps[0].Undoable, err)
	}
	return steps[0].Undoable
}

func TestVersionsOfALargeFileShareTheirContent(t *testing.T) {
	images, _ := newImages(t)
	versions := [][]byte{noise(1, 4<<20)}
	for i := range 20 {
		versions = append(versions, slices.Insert(slices.Clone(versions[i]), i*200_000, []byte("an edit")...))
	}
	for _, version := range versions {
		destroy(t, images, version, true)
	}
	if size, _ := images.Bytes(t.Context()); size > 8<<20 {
		t.Errorf("21 versions of 4 MiB take %d bytes", size)
	}
	for i, version := range versions {
		source, err := images.Content(t.Context(), fschange.Hash(version))()
		must(t, err)
		content, err := io.ReadAll(source)
		must(t, errors.Join(err, source.Close()))
		if !bytes.Equal(content, version) {
			t.Errorf("version %d differs", i)
		}
	}
	wrong := Image{fschange.Hash(nil), MaxInline + 1, fschange.Bytes(noise(2, MaxInline+1))}
	if err := images.Keep(t.Context(), []Image{wrong}); !errors.Is(err, fschange.ErrSourceChanged) {
		t.Errorf("content that is not its hash gave %v", err)
	}
}

func TestThePromiseHoldsAndOldVersionsGoFirst(t *testing.T) {
	images, _ := newImages(t)
	images.maxBytes = 3 << 19
	operations := []string{
		destroy(t, images, []byte("small"), false), destroy(t, images, noise(1, 1<<20), false),
		destroy(t, images, noise(2, 1<<20), true),
	}
	for _, test := range []struct {
		later time.Duration
		want  []bool
	}{
		{journal.Promise, []bool{true, true, true}},
		{2 * journal.Promise, []bool{true, true, false}},
		{MaxAge + time.Hour, []bool{false, false, false}},
	} {
		must(t, images.prune(t.Context(), time.Now().Add(test.later)))
		for i, id := range operations {
			if isUndoable(t, images, id) != test.want[i] {
				t.Errorf("after %v, step %d is not undoable = %t", test.later, i, test.want[i])
			}
		}
	}
	if files, _ := os.ReadDir(images.dir); len(files) > 0 {
		t.Errorf("%d packs are left", len(files))
	}
}

func TestRoomIsLeftForSmallEdits(t *testing.T) {
	images, _ := newImages(t)
	images.maxBytes = 16 << 20
	release, ok := images.Reserve(t.Context(), 13<<20)
	if _, second := images.Reserve(t.Context(), 2<<20); !ok || second {
		t.Errorf("reserved: %t, then %t", ok, second)
	}
	release()
	if images.NearlyFull(t.Context()) {
		t.Error("room that was reserved and not used still counts")
	}
	destroy(t, images, noise(1, 14<<20), false)
	large := images.Room(t.Context(), 2<<20)
	small := images.Room(t.Context(), 4096)
	if large == 2<<20 || small != 4096 || !images.NearlyFull(t.Context()) {
		t.Errorf("room for %d and %d bytes", large, small)
	}
}

func TestALostPackEndsItsUndo(t *testing.T) {
	images, _ := newImages(t)
	id := destroy(t, images, noise(1, 1<<20), false)
	files, _ := os.ReadDir(images.dir)
	must(t, os.Remove(filepath.Join(images.dir, files[0].Name())))
	must(t, images.Prune(t.Context()))
	if isUndoable(t, images, id) {
		t.Error("it is still undoable")
	}
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newImages(t *testing.T) (*Store, string) {
	t.Helper()
	root, err := fspath.ResolveTyped(t.TempDir())
	must(t, err)
	db, err := store.Open(t.Context(), filepath.Join(root, "db"))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	images, err := Open(t.Context(), db, filepath.Join(root, "images"))
	must(t, err)
	return images, root
}
