//go:build !headless

package tray

import (
	"context"
	"sync"

	"deskhand/server/control"
)

// stretchRows is how many calls are held at once, however many there are.
const stretchRows = 600

// stretch is a run of the calls that a filter selects, newest first.
type stretch struct {
	filter control.ActivityFilter
	total  int // of all that it selects
	first  int // the place of calls[0] among them
	calls  []control.Activity
}

func (s stretch) at(index int) (control.Activity, bool) {
	index -= s.first
	if index >= 0 && index < len(s.calls) {
		return s.calls[index], true
	}
	return control.Activity{}, false
}

// covers reports whether the rows round index are held, with some to scroll into.
func (s stretch) covers(index int) bool {
	const spare = stretchRows / 6
	return s.first <= max(index-spare, 0) && min(index+spare, s.total) <= s.first+len(s.calls)
}

// feed fetches the stretch that the user is looking at.
type feed struct {
	client *control.Client

	mu     sync.Mutex
	wanted control.ActivityFilter
	// older is how many calls lie below the place in sight, which new calls do
	// not change. It is negative at the top, which follows them.
	older int

	// These belong to fetch.
	counted control.ActivityFilter
	newest  int64
	total   int
}

func (f *feed) lookAt(filter control.ActivityFilter, older int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.wanted, f.older = filter, older
}

func (f *feed) fetch(ctx context.Context) (stretch, error) {
	f.mu.Lock()
	filter, older := f.wanted, f.older
	f.mu.Unlock()
	if filter != f.counted {
		f.counted, f.newest, f.total = filter, 0, 0
	}
	// Only what is new is counted, so a live list costs the same at any length.
	query := filter
	query.After, query.Limit = f.newest, 1
	latest, err := f.client.Activity(ctx, query)
	if len(latest) > 0 {
		query.Before = latest[0].ID + 1
		var added control.ActivitySummary
		if added, err = f.client.ActivitySummary(ctx, query); err == nil {
			f.newest, f.total = latest[0].ID, f.total+added.Calls
		}
	}
	s := stretch{filter: filter, total: f.total}
	if err != nil || f.total == 0 {
		return s, err
	}
	if older >= 0 {
		s.first = max(f.total-older-stretchRows/2, 0)
	}
	query.After = 0
	query.Before = f.newest + 1
	query.Offset = s.first
	query.Limit = stretchRows
	if s.calls, err = f.client.Activity(ctx, query); err == nil && len(s.calls) < stretchRows {
		f.total = s.first + len(s.calls) // old ones may have been pruned
		s.total = f.total
	}
	return s, err
}
