package approval

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// The limits that keep clients from burying the user in pop-ups.
const (
	// maxOpenPerClient is how many unanswered questions one client may have.
	maxOpenPerClient = 32
	// Past either of these, a client may ask only if it has no question open.
	maxOpenInAll = 128
	maxOpenBytes = 64 << 20

	// A client that asks and takes it back makes the pop-up flash and take the focus.
	// It may do so flashBurst times in a row, and after that once in each flashInterval.
	flashBurst    = 20
	flashInterval = 30 * time.Second
)

// throttle limits how soon one client may ask again.
type throttle struct {
	flashes    *rate.Limiter
	quietUntil time.Time
}

func (d *Desk) throttleOf(client string) *throttle {
	if d.throttles[client] == nil {
		d.throttles[client] = &throttle{flashes: rate.NewLimiter(rate.Every(flashInterval), flashBurst)}
	}
	return d.throttles[client]
}

// checkMayAsk returns an error if a client may not ask one more question.
func (d *Desk) checkMayAsk(client string) error {
	var own, all, bytes int
	for _, e := range d.entries {
		if e.answered {
			continue
		}
		all++
		bytes += len(e.Request.Args) + len(e.View.Preview.Diff)
		if e.View.Client == client {
			own++
		}
	}
	const wait = "Wait for their answers with approval_wait. Use batch to ask once for many calls."
	throttle := d.throttleOf(client)
	switch {
	case time.Now().Before(throttle.quietUntil):
		return refusal("the user has just denied all requests of this client, and is not asked again for a minute", "")
	case own >= maxOpenPerClient:
		return fault.Errorf(fault.Busy, "%d calls of this client already wait for the user", own).WithHint(wait)
	case own > 0 && (all >= maxOpenInAll || bytes >= maxOpenBytes):
		return fault.Errorf(fault.Busy, "too much already waits for the user: %d calls, of which %d are this client's",
			all, own).WithHint(wait)
	case own == 0 && throttle.flashes.Tokens() < 1:
		return fault.Errorf(fault.Busy, "this client keeps asking the user and taking the question back").
			WithHint("Try again in %.0f s, and wait for the answer.", flashInterval.Seconds())
	}
	return nil
}

// takeBack removes a question that its call no longer needs. If that closes the
// client's last pop-up, it counts as a flash.
func (d *Desk) takeBack(e *entry) {
	if !slices.Contains(d.entries, e) {
		return
	}
	d.remove(e)
	client := e.View.Client
	stillOpen := d.find(func(other *entry) bool { return other.View.Client == client && !other.answered })
	if !e.answered && stillOpen == nil {
		d.throttleOf(client).flashes.Allow()
	}
}

// moveToBack puts a client's questions behind all others.
func (d *Desk) moveToBack(client string) {
	var others, own []*entry
	for _, e := range d.entries {
		if e.View.Client == client {
			own = append(own, e)
		} else {
			others = append(others, e)
		}
	}
	d.entries = slices.Concat(others, own)
}

// Dismiss denies the open questions, and for a minute the new ones of their
// clients, which might otherwise ask again at once.
func (d *Desk) Dismiss(dismissal control.Dismissal) (denied int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range d.entries {
		if !e.answered && (dismissal.Client == "" || e.View.Client == dismissal.Client) {
			d.throttleOf(e.View.Client).quietUntil = time.Now().Add(time.Minute)
			d.deny(e, dismissal.Reason)
			denied++
		}
	}
	return denied
}
