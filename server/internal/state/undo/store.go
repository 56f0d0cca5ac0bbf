// Package undo keeps the content that changes destroy, so that they can be taken back.
package undo

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/store"
)

// The limits of the before-images. Neither breaks the journal's Promise.
const (
	MaxAge   = 14 * 24 * time.Hour
	MaxBytes = 2 << 30
)

const (
	// MaxInline is the largest image that lies in the database, where it shares
	// one flush with the journal's intent. A larger one lies in packs.
	MaxInline = 256 << 10
	// maxBatch is the most that is held in memory for one transaction.
	maxBatch = 16 << 20
)

// Image is a file's content, named by its hash.
type Image struct {
	SHA256  string
	Size    int64
	Content fschange.Content
}

// Store is the content-addressed store of before-images.
type Store struct {
	db       *store.DB
	dir      string
	maxBytes int64
	// staging keeps Prune from taking a pack that an image is about to share.
	staging   sync.RWMutex
	added     atomic.Int64 // bytes since the last Prune
	evictions atomic.Int64
	ledger    ledger
	pinned    atomic.Pointer[func() []string]
}

// Open opens a store whose packs are files in dir.
func Open(ctx context.Context, db *store.DB, dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &Store{db: db, dir: dir, maxBytes: MaxBytes}
	return s, s.dropBroken(ctx)
}

// Pin tells the store how to list the images that running commands may come to need.
func (s *Store) Pin(list func() []string) { s.pinned.Store(&list) }

// Of lists the images that undoing the changes needs.
func Of(changes []fschange.Change) []Image {
	var images []Image
	// Images are read before any change is made, so what an earlier change
	// puts at a path is read from where it is now.
	planned := map[string]fschange.Content{}
	contentAt := func(path string) fschange.Content {
		if content := planned[path]; content != nil {
			return content
		}
		return fschange.FileContent(path)
	}
	for _, change := range changes {
		if change.LosesContent() {
			images = append(images, Image{
				SHA256:  change.Before.SHA256,
				Size:    change.Before.Size,
				Content: contentAt(change.Path),
			})
		}
		planned[change.Path] = change.Content
		if change.From != "" {
			planned[change.Path] = contentAt(change.From)
		}
	}
	return images
}

// maxWritten is the most that is kept of what one call writes.
const maxWritten = 32 << 20

// Written lists the content that changes write, as far as it is small enough.
// No undo needs it, so none is promised. It lets a task's diff and a merge know
// what the call left, after the file has moved on.
func Written(changes []fschange.Change) (images []Image) {
	left := int64(maxWritten)
	for _, change := range changes {
		size := change.After.Size
		// Each version of a large log, or a large copy, would cost more than it tells.
		isCostly := size > MaxInline && (change.Appends || change.CopyOf != "")
		if change.Content == nil || size > left || isCostly {
			continue
		}
		image := Image{SHA256: change.After.SHA256, Size: size, Content: change.Content}
		if change.Appends {
			image.Content = fschange.Joined(fschange.FileContent(change.Path), change.Content)
		}
		if content, err := readChecked(image); err == nil { // else the change itself will say why
			images = append(images, Image{SHA256: image.SHA256, Size: size, Content: fschange.Bytes(content)})
			left -= size
		}
	}
	return images
}

// Keep stores images durably. One whose content does not have its hash is
// fschange.ErrSourceChanged.
func (s *Store) Keep(ctx context.Context, images []Image) error {
	return s.KeepWith(ctx, images, func(record func(*sql.Tx) error) error { return s.db.WriteDurably(ctx, record) })
}

// KeepWith is Keep but for the last transaction, which commit makes together
// with its own.
func (s *Store) KeepWith(
	ctx context.Context,
	images []Image,
	commit func(record func(*sql.Tx) error) error,
) error {
	if err := s.pruneIfGrown(ctx); err != nil {
		return err
	}
	s.staging.RLock()
	defer s.staging.RUnlock()
	var batch []imageRow
	var held int
	for _, image := range images {
		if err := ctx.Err(); err != nil {
			return err
		}
		if image.Size > MaxInline {
			if err := s.keepLarge(ctx, image); err != nil {
				return err
			}
			continue
		}
		if held > maxBatch {
			if err := s.db.Write(ctx, s.insert(ctx, batch...)); err != nil {
				return err
			}
			batch, held = nil, 0
		}
		content, err := readChecked(image)
		if err != nil {
			return err
		}
		batch = append(batch, imageRow{image.SHA256, image.Size, content})
		held += len(content)
		s.added.Add(image.Size)
	}
	return commit(s.insert(ctx, batch...))
}

// ErrUnreadable says that a file could not be read to its end.
var ErrUnreadable = errors.New("the file cannot be read")

// KeepFile stores the first size bytes of a file over MaxInline, whose hash is
// not known yet, and returns that hash. It is durable after the next Keep.
func (s *Store) KeepFile(ctx context.Context, source *os.File, size int64) (string, error) {
	if err := s.pruneIfGrown(ctx); err != nil {
		return "", err
	}
	s.staging.RLock()
	defer s.staging.RUnlock()
	return s.pack(ctx, Image{Size: size}, source)
}

func (s *Store) keepLarge(ctx context.Context, image Image) error {
	missing, err := s.Renew(ctx, []string{image.SHA256})
	if err != nil || len(missing) == 0 {
		return err
	}
	source, err := image.Content()
	if err != nil {
		return err
	}
	defer source.Close()
	_, err = s.pack(ctx, image, source)
	return err
}

type imageRow struct {
	sha256  string
	size    int64
	content []byte // of a large image, its extents
}

func (s *Store) insert(ctx context.Context, rows ...imageRow) func(*sql.Tx) error {
	return func(tx *sql.Tx) error {
		for _, row := range rows {
			if _, err := s.db.Exec(ctx, tx, `INSERT INTO images (sha256, size, used_at, content) VALUES (?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET used_at = excluded.used_at`,
				row.sha256, row.size, time.Now().UnixMilli(), row.content); err != nil {
				return err
			}
		}
		return nil
	}
}

func readChecked(image Image) ([]byte, error) {
	source, err := image.Content()
	if err != nil {
		return nil, err
	}
	defer source.Close()
	content := bytes.NewBuffer(make([]byte, 0, image.Size+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(source, image.Size+1)); err != nil {
		return nil, err
	}
	if fschange.Hash(content.Bytes()) != image.SHA256 {
		return nil, fschange.ErrSourceChanged
	}
	return content.Bytes(), nil
}

// Content opens an image by its hash, even after ctx is cancelled, since a
// rollback needs it then.
func (s *Store) Content(ctx context.Context, hash string) fschange.Content {
	return func() (io.ReadCloser, error) {
		var size int64
		var content []byte
		err := s.db.QueryRowContext(context.WithoutCancel(ctx), `SELECT size, content FROM images WHERE sha256 = ?`,
			hash).Scan(&size, &content)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return nil, errNotKept
		case err != nil:
			return nil, err
		case size > MaxInline:
			return s.openExtents(content)
		case fschange.Hash(content) != hash:
			return nil, s.db.Damaged(errors.New("a file's earlier content does not have its hash"))
		}
		return fschange.Bytes(content)()
	}
}

var errNotKept = fault.Errorf(fault.NotFound, "the earlier content is no longer kept")

// Has reports whether an image is kept.
func (s *Store) Has(ctx context.Context, hash string) (has bool) {
	_ = s.db.QueryRowContext(ctx, `SELECT 1 FROM images WHERE sha256 = ?`, hash).Scan(&has) // else it is not
	return has
}

// Read gives all of an image.
func (s *Store) Read(ctx context.Context, hash string) ([]byte, error) {
	image, err := s.Content(ctx, hash)()
	if err != nil {
		return nil, err
	}
	defer image.Close()
	return io.ReadAll(image)
}

// MaxMerged is the largest file whose versions are merged.
const MaxMerged = 16 << 20

// Find gives what a file held in some state: from the store, or else from the
// start of a later version, which is all that an append leaves of it.
func (s *Store) Find(ctx context.Context, state fschange.State, later []byte) (_ []byte, found bool) {
	if content, err := s.Read(ctx, state.SHA256); err == nil {
		return content, true
	}
	start := later[:min(int64(len(later)), state.Size)]
	return start, fschange.Hash(start) == state.SHA256
}

// Rollback is fschange.Rollback from these images.
func (s *Store) Rollback(
	ctx context.Context,
	changes []fschange.Change,
	progress fschange.Progress,
	tag string,
) ([]fschange.Change, error) {
	return fschange.Rollback(changes, progress, tag, func(hash string) fschange.Content { return s.Content(ctx, hash) })
}
