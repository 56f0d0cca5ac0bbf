package folder

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"deskhand/server/fault"
)

const (
	// lockWait is long enough for a short command that holds the lock to end.
	lockWait = 2 * time.Second
	lockPoll = 20 * time.Millisecond
)

func stateLock(home string) *flock.Flock { return flock.New(filepath.Join(home, "lock")) }

// Lock takes the state in home for this process, until the result is closed.
func Lock(ctx context.Context, home string) (io.Closer, error) {
	lock := stateLock(home)
	waiting, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	locked, err := lock.TryLockContext(waiting, lockPoll)
	switch {
	case locked:
		return lock, nil
	case waiting.Err() != nil:
		return nil, fault.Errorf(fault.StateLocked, "the state in %s is locked: another Deskhand is running", home).
			WithHint("End it with `deskhand quit`, or set DESKHAND_HOME to another folder.")
	}
	return nil, errors.Join(err, lock.Close())
}

// AwaitRelease waits until no Deskhand holds the state in home.
func AwaitRelease(ctx context.Context, home string) error {
	lock := stateLock(home)
	_, err := lock.TryLockContext(ctx, lockPoll)
	return errors.Join(err, lock.Close())
}
