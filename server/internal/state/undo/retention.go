package undo

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/store"
)

// inUseFor keeps an image for the undo, or the command, that is about to run.
const inUseFor = 15 * time.Minute

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

func jsonList(items []string) string { return string(control.Encode(append([]string{}, items...))) }

// Renew marks images as used now, and returns those that are not kept.
func (s *Store) Renew(ctx context.Context, hashes []string) (missing []string, err error) {
	if len(hashes) == 0 {
		return nil, nil
	}
	list := jsonList(hashes)
	if _, err := s.db.Change(ctx, `UPDATE images SET used_at = ? WHERE sha256 IN (SELECT value FROM json_each(?))`,
		time.Now().UnixMilli(), list); err != nil {
		return nil, err
	}
	return store.Rows(ctx, s.db, scanText,
		`SELECT value FROM json_each(?) WHERE value NOT IN (SELECT sha256 FROM images)`, list)
}

// Evictions grows whenever images are dropped.
func (s *Store) Evictions() int64 { return s.evictions.Load() }

// Bytes is the room that all the images take.
func (s *Store) Bytes(ctx context.Context) (size int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT (SELECT coalesce(sum(size), 0) FROM images WHERE size <= ?) +
		(SELECT coalesce(sum(size), 0) FROM packs)`, MaxInline).Scan(&size)
	return size, err
}

// Prune drops the images that are past the limits, but none that is promised.
func (s *Store) Prune(ctx context.Context) error { return s.prune(ctx, time.Now()) }

func (s *Store) pruneIfGrown(ctx context.Context) error {
	if s.added.Load() > s.maxBytes/8 {
		return s.Prune(ctx)
	}
	return nil
}

func (s *Store) prune(ctx context.Context, now time.Time) error {
	s.staging.Lock()
	defer s.staging.Unlock()
	s.added.Store(0)
	if err := s.dropBroken(ctx); err != nil {
		return err
	}
	evicted, err := s.chooseEvictions(ctx, now)
	if err != nil {
		return err
	}
	if err := s.drop(ctx, evicted); err != nil {
		return err
	}
	return s.removeUnusedPacks(ctx)
}

type candidate struct {
	sha256 string
	size   int64
	usedAt int64
}

// candidates lists the images that are not promised, in the order in which
// they go: old versions of large files, then what no step needs, then the rest.
func (s *Store) candidates(ctx context.Context, now time.Time, usedBefore time.Time) ([]candidate, error) {
	return store.Rows(ctx, s.db, func(rows *sql.Rows) (c candidate, err error) {
		err = rows.Scan(&c.sha256, &c.size, &c.usedAt)
		return c, err
	}, `SELECT sha256, size, used_at FROM images
		LEFT JOIN (SELECT sha256, min(superseded) AS superseded FROM image_uses GROUP BY sha256) USING (sha256)
		WHERE used_at < ?2 AND sha256 NOT IN (`+selectPromisedImages+`)
		ORDER BY CASE WHEN superseded AND size > ?3 THEN 0 WHEN superseded IS NULL THEN 1 ELSE 2 END, used_at`,
		store.Millis(journal.PromisedSince(now)), store.Millis(usedBefore), MaxInline)
}

func (s *Store) chooseEvictions(ctx context.Context, now time.Time) (evicted []string, _ error) {
	total, err := s.Bytes(ctx)
	if err != nil {
		return nil, err
	}
	expired := now.Add(-MaxAge)
	usedBefore := now.Add(-inUseFor)
	if total <= s.maxBytes {
		usedBefore = expired
	}
	candidates, err := s.candidates(ctx, now, usedBefore)
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	packHolders, err := s.loadPackHolders(ctx)
	if err != nil {
		return nil, err
	}
	spared := map[string]bool{}
	if list := s.pinned.Load(); list != nil {
		for _, hash := range (*list)() {
			spared[hash] = true
		}
	}
	evict := func(wanted func(candidate) bool) {
		for _, c := range candidates {
			if !spared[c.sha256] && wanted(c) {
				evicted = append(evicted, c.sha256)
				spared[c.sha256] = true
				total -= packHolders.release(c)
			}
		}
	}
	evict(func(c candidate) bool { return c.usedAt < store.Millis(expired) })
	evict(func(candidate) bool { return total > s.maxBytes })
	return evicted, nil
}

// packHolders says which images hold each pack.
type packHolders struct {
	packsOf map[string][]string
	holders map[string]int
	sizes   map[string]int64
}

func (s *Store) loadPackHolders(ctx context.Context) (packHolders, error) {
	all := packHolders{packsOf: map[string][]string{}, holders: map[string]int{}, sizes: map[string]int64{}}
	_, err := store.Rows(ctx, s.db, func(rows *sql.Rows) (struct{}, error) {
		var image, pack string
		var size int64
		err := rows.Scan(&image, &pack, &size)
		all.packsOf[image] = append(all.packsOf[image], pack)
		all.sizes[pack] = size
		all.holders[pack]++
		return struct{}{}, err
	}, `SELECT sha256, pack, size FROM image_packs JOIN packs ON name = pack`)
	return all, err
}

// release returns how much room dropping an image frees.
func (s packHolders) release(image candidate) (freed int64) {
	if image.size <= MaxInline {
		return image.size
	}
	for _, pack := range s.packsOf[image.sha256] {
		s.holders[pack]--
		if s.holders[pack] == 0 {
			freed += s.sizes[pack]
		}
	}
	return freed
}

// drop forgets images, and in the same transaction the undo of the steps that
// need them. It is durable, since the files of their packs go next.
func (s *Store) drop(ctx context.Context, hashes []string) error {
	if len(hashes) == 0 {
		return nil
	}
	defer s.evictions.Add(int64(len(hashes)))
	const dropped = `(SELECT value FROM json_each(?1))`
	return s.db.WriteDurably(ctx, func(tx *sql.Tx) error {
		for _, statement := range []string{
			`UPDATE journal SET undoable = 0 WHERE seq IN (SELECT seq FROM image_uses WHERE sha256 IN ` + dropped + `)`,
			`DELETE FROM images WHERE sha256 IN ` + dropped,
			`DELETE FROM image_packs WHERE sha256 IN ` + dropped,
		} {
			if _, err := s.db.Exec(ctx, tx, statement, jsonList(hashes)); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(context.WithoutCancel(ctx), `DELETE FROM packs WHERE name NOT IN (SELECT pack FROM image_packs);
			DELETE FROM chunks WHERE pack NOT IN (SELECT name FROM packs)`)
		return err
	})
}

func (s *Store) packFiles() (names []string, _ error) {
	files, err := os.ReadDir(s.dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil, os.MkdirAll(s.dir, 0o700)
	}
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names, err
}

// dropBroken drops the images that lack a pack, as after a disk cleaner's visit.
func (s *Store) dropBroken(ctx context.Context) error {
	names, err := s.packFiles()
	if err != nil {
		return err
	}
	broken, err := store.Rows(ctx, s.db, scanText,
		`SELECT DISTINCT sha256 FROM image_packs WHERE pack NOT IN (SELECT value FROM json_each(?))`, jsonList(names))
	if err != nil {
		return err
	}
	return s.drop(ctx, broken)
}

func (s *Store) removeUnusedPacks(ctx context.Context) error {
	names, err := s.packFiles()
	if err != nil {
		return err
	}
	unused, err := store.Rows(ctx, s.db, scanText,
		`SELECT value FROM json_each(?) WHERE value NOT IN (SELECT name FROM packs)`, jsonList(names))
	for _, name := range unused {
		err = errors.Join(err, os.Remove(filepath.Join(s.dir, name)))
	}
	return err
}
