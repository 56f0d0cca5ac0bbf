package holder

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"
)

// writes knows when commands began to write, which tells their changes from the user's.
type writes struct {
	mu   sync.Mutex
	last time.Time
	// threads holds those whose writes may have landed since the last look, with the time of their first.
	threads map[int]time.Time
}

// noteWrite leaves out a command that can change nothing of the user's, as a language server cannot.
func (h *holder) noteWrite(c *command, thread int) {
	if len(c.Walls.Writable) == 0 {
		return
	}
	w := &h.writes
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last = time.Now()
	if _, known := w.threads[thread]; !known {
		w.threads[thread] = w.last
	}
}

func (w *writes) isRecent() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.last) < time.Second
}

// look returns a function that gives the start of the first write that may have landed
// between the last look and its own call. The time is zero if there is none.
func (w *writes) look() func() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	first := w.earliest(time.Time{})
	maps.DeleteFunc(w.threads, func(thread int, _ time.Time) bool { return !isOnItsWay(thread) })
	return func() time.Time {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.earliest(first)
	}
}

func (w *writes) earliest(first time.Time) time.Time {
	if !first.IsZero() {
		return first
	}
	for _, began := range w.threads {
		if first.IsZero() || began.Before(first) {
			first = began
		}
	}
	return first
}

// isOnItsWay reports whether a thread runs, or waits for a processor or a disk.
func isOnItsWay(thread int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", thread)) // it may have gone
	state := stat[bytes.LastIndexByte(stat, ')')+1:]
	return bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D"))
}
