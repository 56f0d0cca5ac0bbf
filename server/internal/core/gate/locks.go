package gate

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"deskhand/server/internal/host/fs/fspath"
)

// claims are paths that are taken, with all below them.
type claims struct {
	exact map[string]int
	below map[string]int // how many claims lie below each folder
}

func (c *claims) add(path string, delta int) {
	if c.exact == nil {
		c.exact, c.below = map[string]int{}, map[string]int{}
	}
	count := func(counts map[string]int, key string) {
		counts[key] += delta
		if counts[key] == 0 {
			delete(counts, key)
		}
	}
	key := fspath.Key(path)
	count(c.exact, key)
	for parent := filepath.Dir(key); parent != key; key, parent = parent, filepath.Dir(parent) {
		count(c.below, parent)
	}
}

// holds reports whether path, or a folder above it, is claimed.
func (c *claims) holds(path string) bool {
	for key, last := fspath.Key(path), ""; key != last; key, last = filepath.Dir(key), key {
		if c.exact[key] > 0 {
			return true
		}
	}
	return false
}

func (c *claims) overlaps(path string) bool { return c.below[fspath.Key(path)] > 0 || c.holds(path) }

// covers reports whether locks on held also hold for paths.
func covers(held, paths []string) bool {
	var taken claims
	for _, path := range held {
		taken.add(path, 1)
	}
	return !slices.ContainsFunc(paths, func(path string) bool { return !taken.holds(path) })
}

// locks lets one change at a time touch a path. A change takes all its paths
// at once, so two cannot wait for each other.
type locks struct {
	mu       sync.Mutex
	taken    claims
	released chan struct{}
}

func (l *locks) acquire(ctx context.Context, paths []string) (unlock func(), _ error) {
	l.mu.Lock()
	for slices.ContainsFunc(paths, l.taken.overlaps) {
		if l.released == nil {
			l.released = make(chan struct{})
		}
		released := l.released
		l.mu.Unlock()
		select {
		case <-released:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		l.mu.Lock()
	}
	defer l.mu.Unlock()
	for _, path := range paths {
		l.taken.add(path, 1)
	}
	return func() { l.release(paths) }, nil
}

func (l *locks) release(paths []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, path := range paths {
		l.taken.add(path, -1)
	}
	if l.released != nil {
		close(l.released)
		l.released = nil
	}
}
