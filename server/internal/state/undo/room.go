package undo

import (
	"context"
	"sync"
	"time"

	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/state/journal"
	"deskhand/server/internal/state/store"
)

// smallCall is the most that a call may need and still use the store's last
// eighth. So large changes cannot crowd out everyday edits.
const smallCall = 1 << 20

// ledger knows how much of the store is spoken for.
type ledger struct {
	mu sync.Mutex
	// promised is never less than the truth: between two counts, each call adds
	// its whole size, whatever it shares with others.
	promised int64
	counted  time.Time
	exact    bool
	reserved int64 // by calls under way
}

// selectPromisedImages selects the hashes that the journal's Promise covers, given
// the time at which it began to hold.
const selectPromisedImages = `SELECT sha256 FROM image_uses WHERE seq IN (
	SELECT seq FROM journal INDEXED BY journal_time WHERE started_at > ?1 AND undoable AND state = 'done'
	UNION ALL SELECT seq FROM journal WHERE state IN ('intent', 'uncertain'))`

func (s *Store) countPromised(ctx context.Context) error {
	l := &s.ledger
	if l.exact && time.Since(l.counted) < time.Minute {
		return nil
	}
	err := s.db.QueryRowContext(ctx, `WITH promised AS MATERIALIZED (`+selectPromisedImages+`) SELECT
		(SELECT coalesce(sum(size), 0) FROM images WHERE sha256 IN promised AND size <= ?2) +
		(SELECT coalesce(sum(size), 0) FROM packs WHERE name IN (SELECT pack FROM image_packs WHERE sha256 IN promised))`,
		store.Millis(journal.PromisedSince(time.Now())), MaxInline).Scan(&l.promised)
	if err == nil {
		l.counted = time.Now()
		l.exact = true
	}
	return err
}

// free returns how much of the store is not spoken for. It counts anew only if
// the ledger shows less than is wanted. The ledger is locked.
func (s *Store) free(ctx context.Context, wanted int64) int64 {
	l := &s.ledger
	if l.counted.IsZero() || s.maxBytes-l.promised-l.reserved < wanted {
		_ = s.countPromised(ctx) // the change itself will meet the fault, and name it
	}
	return max(s.maxBytes-l.promised-l.reserved, 0)
}

func (s *Store) room(ctx context.Context, wanted int64) int64 {
	headroom := s.maxBytes / 8
	free := s.free(ctx, wanted+headroom)
	return min(wanted, max(free-headroom, min(free, smallCall)))
}

// Room returns how many of the wanted bytes could be promised now.
func (s *Store) Room(ctx context.Context, wanted int64) int64 {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	return s.room(ctx, wanted)
}

// Reserve holds room for a call until it releases it, and reports whether there was any.
func (s *Store) Reserve(ctx context.Context, size int64) (release func(), ok bool) {
	if size == 0 {
		return func() {}, true
	}
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	if s.room(ctx, size) < size {
		return nil, false
	}
	s.ledger.reserved += size
	return func() { s.account(size, size) }, true
}

// Promised notes changes that were journalled as undoable with no Reserve.
func (s *Store) Promised(changes []fschange.Change) { s.account(fschange.LostBytes(changes), 0) }

func (s *Store) account(promised, released int64) {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	s.ledger.reserved -= released
	s.ledger.promised += promised
	s.ledger.exact = s.ledger.exact && promised == 0
}

// NearlyFull reports whether over three quarters of the store are spoken for.
func (s *Store) NearlyFull(ctx context.Context) bool {
	s.ledger.mu.Lock()
	defer s.ledger.mu.Unlock()
	return s.free(ctx, s.maxBytes/4) < s.maxBytes/4
}
