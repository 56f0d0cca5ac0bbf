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
	maxOpen = 32
	// Past either of these, a client may ask only if it has no question open.
	maxOpenInAll = 128
	maxOpenBytes = 64 << 20

	// A client that asks and takes it back makes the pop-up flash and take the focus.
	freeFlashes = 20
	flashEach   = 30 * time.Second
)

// conduct is what a client's earlier questions have earned it.
type conduct struct {
	flashes    *rate.Limiter
	quietUntil time.Time
}

func (d *Desk) conductOf(client string) *conduct {
	if d.conduct[client] == nil {
		d.conduct[client] = &conduct{flashes: rate.NewLimiter(rate.Every(flashEach), freeFlashes)}
	}
	return d.conduct[client]
}

// admit says why a client may not ask one more question.
func (d *Desk) admit(client string) error {
	var own, all, bytes int
	for _, e := range d.entries {
		if e.answered {
			continue
		}
		all = all + 1
		bytes = bytes + len(e.Request.Args) + len(e.View.Preview.Diff)
		if e.View.Client == client {
			own++
		}
	}
	const wait = "Wait for their answers with approval_wait. Use batch to ask once for many calls."
	switch conduct := d.conductOf(client); {
	case time.Now().Before(conduct.quietUntil):
		return refusal("the user has just denied all requests of this client, and is not asked again for a minute", "")
	case own >= maxOpen:
		return fault.Errorf(fault.Busy, "%d calls of this client already wait for the user", own).WithHint(wait)
	case own > 0 && (all >= maxOpenInAll || bytes >= maxOpenBytes):
		return fault.Errorf(fault.Busy, "too much already waits for the user: %d calls, of which %d are this client's",
			all, own).WithHint(wait)
	case own == 0 && conduct.flashes.Tokens() < 1:
		return fault.Errorf(fault.Busy, "this client keeps asking the user and taking the question back").
			WithHint("Try again in %.0f s, and wait for the answer.", flashEach.Seconds())
	}
	return nil
}

// takeBack removes a question that its own call has made void.
func (d *Desk) takeBack(e *entry) {
	if !slices.Contains(d.entries, e) {
		return
	}
	d.remove(e)
	client := e.View.Client
	if !e.answered && d.find(func(other *entry) bool { return other.View.Client == client && !other.answered }) == nil {
		d.conductOf(client).flashes.Allow()
	}
}

// endTurn puts a client's questions behind all others.
func (d *Desk) endTurn(client string) {
	var own []*entry
	d.entries = slices.DeleteFunc(d.entries, func(e *entry) bool {
		if e.View.Client == client {
			own = append(own, e)
		}
		return e.View.Client == client
	})
	d.entries = append(d.entries, own...)
}

// Dismiss denies the open questions, and for a minute the new ones of their
// clients, which might otherwise ask again at once.
func (d *Desk) Dismiss(order control.Dismissal) (denied int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range d.entries {
		if !e.answered && (order.Client == "" || e.View.Client == order.Client) {
			d.conductOf(e.View.Client).quietUntil = time.Now().Add(time.Minute)
			d.deny(e, order.Reason)
			denied++
		}
	}
	return denied
}
