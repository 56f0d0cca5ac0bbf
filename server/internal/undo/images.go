// Package undo keeps what changes destroy, and plans taking them back.
package undo

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/host/fschange"
	"deskhand/server/internal/host/fspath"
	"deskhand/server/internal/store"
)

// The limits of the before-images. Past either, the least recently used go.
const (
	MaxAge   = 14 * 24 * time.Hour
	MaxBytes = 2 << 30
)

const (
	// An image up to this size lies in the database, where it shares one
	// flush with the journal's intent. A larger one is a file.
	maxInline = 256 << 10
	// So much is held in memory for one transaction.
	maxBatch = 16 << 20
)

// Image is a file's content, named by its hash.
type Image struct {
	SHA256  string
	Size    int64
	Content fschange.Content
}

// Images is the content-addressed store of before-images.
type Images struct {
	db        *store.DB
	dir       string
	added     atomic.Int64 // bytes since the last Prune
	evictions atomic.Int64
}

// NewImages makes a store whose large images are files in dir.
func NewImages(db *store.DB, dir string) (*Images, error) {
	return &Images{db: db, dir: dir}, os.MkdirAll(dir, 0o700)
}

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
		return func() (io.ReadCloser, error) { return fspath.Open(path) }
	}
	for _, change := range changes {
		if change.LosesContent() {
			images = append(images, Image{SHA256: change.Before.SHA256, Size: change.Before.Size, Content: contentAt(change.Path)})
		}
		if planned[change.Path] = change.Content; change.From != "" {
			planned[change.Path] = contentAt(change.From)
		}
	}
	return images
}

// Keep stores images durably. One whose content does not have its hash is
// fschange.ErrSourceChanged.
func (s *Images) Keep(ctx context.Context, images []Image) error {
	record, err := s.Stage(ctx, images)
	if err != nil {
		return err
	}
	return s.db.WriteDurably(ctx, record)
}

// Stage is Keep but for the last transaction, which it leaves to the caller
// to make, durably, together with its own.
func (s *Images) Stage(ctx context.Context, images []Image) (func(*sql.Tx) error, error) {
	if s.added.Load() > MaxBytes/8 {
		if err := s.Prune(ctx); err != nil {
			return nil, err
		}
	}
	var batch []imageRow
	var held int
	for _, image := range images {
		if held > maxBatch {
			if err := s.db.Write(ctx, s.insert(ctx, batch)); err != nil {
				return nil, err
			}
			batch, held = nil, 0
		}
		row, err := s.load(image)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		batch, held = append(batch, row), held+len(row.content)
		s.added.Add(image.Size)
	}
	return s.insert(ctx, batch), nil
}

type imageRow struct {
	sha256  string
	size    int64
	content []byte // nil for a file
}

func (s *Images) insert(ctx context.Context, rows []imageRow) func(*sql.Tx) error {
	return func(tx *sql.Tx) error {
		for _, row := range rows {
			if _, err := s.db.Exec(ctx, tx, `INSERT INTO images (sha256, size, used_at, content) VALUES (?, ?, ?, ?)
				ON CONFLICT DO UPDATE SET used_at = excluded.used_at`, row.sha256, row.size, time.Now().UnixMilli(), row.content); err != nil {
				return err
			}
		}
		return nil
	}
}

func (s *Images) load(image Image) (imageRow, error) {
	row := imageRow{sha256: image.SHA256, size: image.Size}
	if image.Size > maxInline {
		return row, s.saveFile(image)
	}
	content := bytes.NewBuffer(make([]byte, 0, image.Size))
	err := copyChecked(content, image)
	row.content = content.Bytes()
	return row, err
}

func (s *Images) saveFile(image Image) error {
	path := filepath.Join(s.dir, image.SHA256)
	// Its date keeps Prune from taking it before its row is written.
	if err := os.Chtimes(path, time.Time{}, time.Now()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	temp, err := os.CreateTemp(s.dir, "new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := errors.Join(copyChecked(temp, image), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	dir, err := fspath.OpenDir(s.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func copyChecked(to io.Writer, image Image) error {
	content, err := image.Content()
	if err != nil {
		return err
	}
	defer content.Close()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(to, sum), io.LimitReader(content, image.Size+1)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != image.SHA256 {
		return fschange.ErrSourceChanged
	}
	return nil
}

// Content opens an image by its hash, even after ctx is cancelled, since a
// rollback needs it then.
func (s *Images) Content(ctx context.Context, hash string) fschange.Content {
	return func() (io.ReadCloser, error) {
		var size int64
		var content []byte
		err := s.db.QueryRowContext(context.WithoutCancel(ctx), `SELECT size, content FROM images WHERE sha256 = ?`, hash).Scan(&size, &content)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			return nil, control.Errorf(control.NotFound, "the earlier content is no longer kept")
		case err != nil:
			return nil, err
		case size > maxInline:
			return os.Open(filepath.Join(s.dir, hash))
		case fschange.Hash(content) != hash:
			return nil, s.db.Damaged(errors.New("a file's earlier content does not have its hash"))
		}
		return fschange.Bytes(content)()
	}
}

// Rollback is fschange.Rollback from these images.
func (s *Images) Rollback(ctx context.Context, changes []fschange.Change, progress fschange.Progress, tag string) ([]fschange.Change, error) {
	return fschange.Rollback(changes, progress, tag, func(hash string) fschange.Content { return s.Content(ctx, hash) })
}
