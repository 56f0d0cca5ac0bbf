//go:build !headless

package pages

import (
	"context"
	"sync"

	"deskhand/server/control"
)

// heldCalls is how many calls are held at once, however many there are.
const heldCalls = 600

// callRange is a run of the calls that a filter selects, newest first.
type callRange struct {
	filter control.ActivityFilter
	total  int // of all that it selects
	first  int // the place of calls[0] among them
	calls  []control.Activity
}

func (r callRange) at(index int) (control.Activity, bool) {
	index -= r.first
	if index >= 0 && index < len(r.calls) {
		return r.calls[index], true
	}
	return control.Activity{}, false
}

// covers reports whether the rows round index are held, with some to scroll into.
func (r callRange) covers(index int) bool {
	const spare = heldCalls / 6
	return r.first <= max(index-spare, 0) && min(index+spare, r.total) <= r.first+len(r.calls)
}

// feed fetches the range of calls that the user is looking at.
type feed struct {
	client *control.Client

	mu     sync.Mutex
	wanted control.ActivityFilter
	// older is how many calls lie below the rows in sight. New calls do not change it, so
	// it marks a fixed place. It is negative while the list is at the top, following new calls.
	older int

	// Only fetch uses these: the filter that was counted, the newest call seen, and the count.
	counted control.ActivityFilter
	newest  int64
	total   int
}

func (f *feed) setView(filter control.ActivityFilter, older int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.wanted, f.older = filter, older
}

func (f *feed) fetch(ctx context.Context) (callRange, error) {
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
		added, err = f.client.ActivitySummary(ctx, query)
		if err == nil {
			f.newest, f.total = latest[0].ID, f.total+added.Calls
		}
	}
	fetched := callRange{filter: filter, total: f.total}
	if err != nil || f.total == 0 {
		return fetched, err
	}
	if older >= 0 {
		fetched.first = max(f.total-older-heldCalls/2, 0)
	}
	query.After = 0
	query.Before = f.newest + 1
	query.Offset = fetched.first
	query.Limit = heldCalls
	fetched.calls, err = f.client.Activity(ctx, query)
	if err == nil && len(fetched.calls) < heldCalls {
		f.total = fetched.first + len(fetched.calls) // old ones may have been pruned
		fetched.total = f.total
	}
	return fetched, err
}
