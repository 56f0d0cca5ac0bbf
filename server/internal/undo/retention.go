package undo

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"deskhand/server/internal/store"
)

func scanHash(rows *sql.Rows) (hash string, err error) {
	err = rows.Scan(&hash)
	return hash, err
}

// Renew marks images as used now, and returns those that are not kept.
func (s *Images) Renew(ctx context.Context, hashes []string) (missing []string, err error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	list, err := json.Marshal(hashes)
	if err != nil {
		return nil, err
	}
	if _, err := s.db.Change(ctx, `UPDATE images SET used_at = ? WHERE sha256 IN (SELECT value FROM json_each(?))`,
		time.Now().UnixMilli(), string(list)); err != nil {
		return nil, err
	}
	return store.Rows(ctx, s.db, scanHash, `SELECT value FROM json_each(?) WHERE value NOT IN (SELECT sha256 FROM images)`, string(list))
}

// Evictions grows whenever images are dropped.
func (s *Images) Evictions() int64 { return s.evictions.Load() }

// Bytes is the size of all the images.
func (s *Images) Bytes(ctx context.Context) (size int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(sum(size), 0) FROM images`).Scan(&size)
	return size, err
}

// Prune drops the images that are past the limits.
func (s *Images) Prune(ctx context.Context) error { return s.prune(ctx, time.Now(), MaxBytes) }

func (s *Images) prune(ctx context.Context, now time.Time, maxBytes int64) error {
	s.added.Store(0)
	dropped, err := s.db.Change(ctx, `DELETE FROM images WHERE rowid IN (
		SELECT rowid FROM (SELECT rowid, used_at, sum(size) OVER (ORDER BY used_at DESC, rowid DESC) AS total FROM images)
		WHERE used_at < ? OR total > ?)`, now.Add(-MaxAge).UnixMilli(), maxBytes)
	if err != nil {
		return err
	}
	s.evictions.Add(dropped)
	kept, err := store.Rows(ctx, s.db, scanHash, `SELECT sha256 FROM images WHERE size > ? ORDER BY sha256`, maxInline)
	if err != nil {
		return err
	}
	files, err := os.ReadDir(s.dir)
	for _, file := range files {
		_, isKept := slices.BinarySearch(kept, file.Name())
		// A fresh file may be one that a call is about to record.
		if info, infoErr := file.Info(); !isKept && infoErr == nil && now.Sub(info.ModTime()) > time.Minute {
			err = errors.Join(err, os.Remove(filepath.Join(s.dir, file.Name())))
		}
	}
	return err
}
