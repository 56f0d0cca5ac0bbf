// Package approval holds the questions that wait for the user, and their
// answers. An Allow is bound to the plan that was shown, is used once, and is
// kept only in memory.
package approval

import (
	"slices"
	"sync"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
)

// Lifetime is how long a question waits for its answer, and how long the
// answer then waits for its call.
const Lifetime = 10 * time.Minute

// Question is a call that needs the user's approval.
type Question struct {
	// CallKey is the same for the same client, tool and arguments.
	CallKey string
	// Fingerprint is the same for the same effects on the same content.
	Fingerprint string
	Request     tool.Request
	View        control.Approval
	// Offered are the grants that an answer for an hour or for always makes.
	Offered []policy.Grant
	// Cleared is what earlier answers have already allowed this call.
	Cleared []policy.Grant
	// Preliminary says that it only asks permission to go on planning, so a
	// different plan is expected to follow.
	Preliminary bool
	// NeverExpires keeps it open until it is answered or withdrawn.
	NeverExpires bool
	// Pins holds the Plan.Pin of each plan that is shown, by call key. They never change.
	Pins map[string]string
}

type entry struct {
	Question
	waiters int
	// changed is closed, and replaced, to wake the waiters.
	changed chan struct{}
	timer   *time.Timer

	answered bool
	denial   *Denial
	// closed says that no repeat of the call joins this entry any more.
	closed bool
}

// Denial says that the user refused a call, or did not answer in time.
type Denial struct {
	By    policy.Decider
	Error *fault.Error
}

// Desk holds the questions and their unused answers. It is safe for concurrent use.
type Desk struct {
	onChange func()

	mu        sync.Mutex
	entries   []*entry
	throttles map[string]*throttle // by client
}

// NewDesk makes a Desk that calls onChange, which must not block, whenever
// Open would give something new.
func NewDesk(onChange func()) *Desk {
	return &Desk{onChange: onChange, throttles: map[string]*throttle{}}
}

func (d *Desk) find(match func(*entry) bool) *entry {
	if i := slices.IndexFunc(d.entries, match); i >= 0 {
		return d.entries[i]
	}
	return nil
}

func (d *Desk) forCall(callKey string) *entry {
	return d.find(func(e *entry) bool { return e.CallKey == callKey && !e.closed })
}

func (d *Desk) wake(e *entry) {
	close(e.changed)
	e.changed = make(chan struct{})
}

func (d *Desk) remove(e *entry) {
	e.timer.Stop()
	d.entries = slices.DeleteFunc(d.entries, func(other *entry) bool { return other == e })
	d.wake(e)
	d.onChange()
}

// Cleared returns what earlier answers allowed a call that is asking again.
func (d *Desk) Cleared(callKey string) []policy.Grant {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.forCall(callKey); e != nil {
		return e.Cleared
	}
	return nil
}

// Pins returns the pins of a call's question, or nil if there is no such question.
func (d *Desk) Pins(callKey string) map[string]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.forCall(callKey); e != nil {
		return e.Pins
	}
	return nil
}

// Standing is what the desk knows of a call.
type Standing int

// The standings.
const (
	NotAsked Standing = iota
	Unanswered
	Allowed
	// Superseded means that the policy came to allow it before the user did.
	Superseded
	// Stale means that the user was shown another plan.
	Stale
)

// Claim uses up the answer to a call, if there is one. needed says whether
// the policy still asks about it.
func (d *Desk) Claim(callKey string, fingerprint func() string, needed bool) (Standing, *Denial) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.forCall(callKey)
	if e == nil {
		return NotAsked, nil
	}
	standing := Superseded
	switch {
	case e.Fingerprint != fingerprint():
		if !e.Preliminary {
			standing = Stale
		}
		d.takeBack(e)
		return standing, e.denial
	case e.answered:
		standing = Allowed
	case needed:
		return Unanswered, nil
	}
	d.remove(e)
	return standing, e.denial
}

// Withdraw drops the question of a call that will not run.
func (d *Desk) Withdraw(callKey string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.forCall(callKey); e != nil {
		d.takeBack(e)
	}
}

func (d *Desk) expire(e *entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e.answered {
		d.remove(e)
		return
	}
	d.denyAndClose(e, policy.ByTimeout, "the user did not answer in time")
}

// denyAndClose denies a call without an answer from the user, as at a timeout. A repeat of it asks afresh.
func (d *Desk) denyAndClose(e *entry, by policy.Decider, why string) {
	e.closed = true
	d.settle(e, &Denial{By: by, Error: fault.Errorf(fault.Denied, "%s, so the call did not run", why)})
}

func (d *Desk) settle(e *entry, denial *Denial) {
	e.answered = true
	e.denial = denial
	e.timer.Reset(Lifetime)
	if denial != nil {
		// These may be large, and a denied call no longer needs them.
		e.Request = tool.Request{}
		e.View.Preview = control.Preview{}
	}
	d.wake(e)
	d.onChange()
}

// Resume returns the call that a client's question was about.
func (d *Desk) Resume(client, id string) (tool.Request, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.find(func(e *entry) bool { return e.View.ID == id && e.View.Client == client })
	switch {
	case e == nil:
		return tool.Request{}, UsedUp(id)
	case e.denial != nil:
		e.closed = true
		return tool.Request{}, e.denial.Error
	}
	request := e.Request
	request.ApprovalID = id
	return request, nil
}

// UsedUp is the error for an approval whose answer was already used, or has expired.
func UsedUp(id string) *fault.Error {
	return fault.Errorf(fault.NotFound, "there is no approval %.40q: its answer was used, or it has expired", id).
		WithHint("Check whether the call took effect before you make it again.")
}
