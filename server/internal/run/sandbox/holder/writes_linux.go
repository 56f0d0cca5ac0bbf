package holder

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// writes frames each burst of commands' writes with two glances at the files that run by themselves.
// What changes between two bursts is the user's, so a burst is kept as short as can be afforded.
type writes struct {
	glance func(isWriting bool)
	// last is when one began, in Unix nanoseconds.
	last atomic.Int64

	mu sync.Mutex
	// threads are those whose write may not have landed yet. It is nil between bursts.
	threads map[int]bool
}

// let calls resume, which lets a thread's write go on, within a burst.
func (w *writes) let(thread int, resume func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.threads == nil {
		began := time.Now()
		w.glance(false)
		w.threads = map[int]bool{}
		go w.endBurst(lingerAfter(w.quietTime(), time.Since(began)))
	}
	w.threads[thread] = true
	w.last.Store(time.Now().UnixNano())
	resume()
}

// lingerAfter is how long a burst waits for more writes. Those of a build are joined, or glancing would slow it.
func lingerAfter(quiet, glanceCost time.Duration) time.Duration {
	const atOnce, shortPause = 300 * time.Microsecond, 10 * time.Millisecond
	if pause := max(shortPause, 20*glanceCost); quiet < pause {
		return pause
	}
	return atOnce
}

func (w *writes) endBurst(linger time.Duration) {
	for pause := linger; ; pause = min(2*pause, max(linger, 20*time.Millisecond)) {
		time.Sleep(pause)
		if w.endIfQuiet(linger) {
			return
		}
	}
}

func (w *writes) endIfQuiet(linger time.Duration) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.threads != nil && w.quietTime() >= linger {
		w.endIfLanded()
	}
	return w.threads == nil
}

func (w *writes) endIfLanded() {
	maps.DeleteFunc(w.threads, func(thread int, _ bool) bool { return !isOnItsWay(thread) })
	if len(w.threads) == 0 {
		w.glance(true)
		w.threads = nil
	}
}

// glanceNow is for a check, which may come at any time.
func (w *writes) glanceNow() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.threads != nil {
		w.endIfLanded()
	}
	w.glance(w.threads != nil)
}

func (w *writes) quietTime() time.Duration { return time.Since(time.Unix(0, w.last.Load())) }

func (w *writes) isRecent() bool { return w.quietTime() < time.Second }

// isOnItsWay reports whether a thread runs, or waits for a processor or a disk.
func isOnItsWay(thread int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", thread)) // it may have gone
	state := stat[bytes.LastIndexByte(stat, ')')+1:]
	return bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D"))
}
