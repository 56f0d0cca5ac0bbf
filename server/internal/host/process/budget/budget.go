// Package budget shares one allowance of memory among all the calls in flight.
package budget

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"deskhand/server/fault"
)

// Share is a part of the budget. Work never waits for Input, so the two cannot block each other.
type Share struct {
	size int64
	room *semaphore.Weighted
}

func newShare(size int64) *Share { return &Share{size, semaphore.NewWeighted(size)} }

// The shares. They are global because all calls use the memory of one process.
var (
	// Input is for requests, and for files that are read whole.
	Input = newShare(384 << 20)
	// Work is for decoded pictures, and for edits with their diffs and replies.
	Work = newShare(640 << 20)
)

const (
	// Up to this size nothing is counted, so a small call never waits behind a large one.
	maxUncounted = 8 << 20
	// From this size on, garbage is collected before the next call gets the room.
	worthCollecting = 128 << 20
)

var errBusy = fault.Errorf(fault.Busy, "other large calls are using the memory that this one needs").
	WithHint("Repeat it when they have ended.")

// Borrow waits for room, or for the whole share if size is more.
func (s *Share) Borrow(ctx context.Context, size int64) (release func(), _ error) {
	if size <= maxUncounted {
		return func() {}, nil
	}
	size = min(size, s.size)
	if err := s.room.Acquire(ctx, size); err != nil {
		return nil, errBusy
	}
	return func() { s.release(size) }, nil
}

func (s *Share) release(size int64) {
	if size >= worthCollecting {
		runtime.GC()
	}
	s.room.Release(size)
}

// Account is the Work that one call holds until it ends. The zero value is empty.
type Account struct {
	mu         sync.Mutex
	used, held int64
}

// Take waits for room for more bytes.
func (a *Account) Take(ctx context.Context, size int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.used+size > Work.size {
		return fault.Errorf(fault.TooLarge, "the call would need over %d MiB of memory", Work.size>>20).
			WithHint("Split it into calls on fewer or smaller files.")
	}
	a.used += size
	if a.used <= maxUncounted || a.used <= a.held {
		return nil
	}
	if a.held == 0 || !Work.room.TryAcquire(a.used-a.held) {
		return a.queue(ctx)
	}
	a.held = a.used
	return nil
}

// queue waits for room. An account that has to wait a second time takes the
// whole share, so that no two can wait for each other.
func (a *Account) queue(ctx context.Context) error {
	wanted := a.used
	if a.held > 0 {
		if !waitingWithMemory.TryLock() {
			return errBusy
		}
		defer waitingWithMemory.Unlock()
		Work.room.Release(a.held)
		wanted, a.held = Work.size, 0
	}
	if err := Work.room.Acquire(ctx, wanted); err != nil {
		return errBusy
	}
	a.held = wanted
	return nil
}

// waitingWithMemory lets only one account wait while its memory is not counted.
var waitingWithMemory sync.Mutex

// Close gives back all that the account holds.
func (a *Account) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held > 0 {
		Work.release(a.held)
	}
	a.used, a.held = 0, 0
}
