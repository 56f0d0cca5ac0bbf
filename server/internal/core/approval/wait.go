package approval

import (
	"context"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/state/store"
)

// Waited is how a wait ended.
type Waited struct {
	ApprovalID string
	// Pending says that the caller stopped waiting first. Without it or a
	// Denial, the call should be planned again, and its answer claimed.
	Pending bool
	Denial  *Denial
}

// Await asks a question that has no plan behind it, until it is answered or giveUp
// is closed. With no error, Denial or Pending, the user has allowed it. check
// runs before each wait and before an Allow counts; its error ends the wait.
func (d *Desk) Await(
	ctx context.Context,
	giveUp <-chan struct{},
	question Question,
	check func(Standing) error,
) (Waited, error) {
	noFingerprint := func() string { return "" }
	for {
		standing, denial := d.Claim(question.CallKey, noFingerprint, true)
		if denial != nil {
			return Waited{Denial: denial}, nil
		}
		if err := check(standing); err != nil || standing == Allowed {
			return Waited{}, err
		}
		waited, err := d.Wait(ctx, giveUp, question)
		if err != nil || waited.Denial != nil || waited.Pending {
			return waited, err
		}
	}
}

// Wait puts a question to the user, or joins it, until something changes or
// giveUp is closed. If ctx ends, the question is withdrawn. One that never
// expires also waits for room among the open questions.
func (d *Desk) Wait(ctx context.Context, giveUp <-chan struct{}, question Question) (Waited, error) {
	waited, err := d.wait(ctx, giveUp, question)
	if !question.NeverExpires || fault.CodeOf(err) != fault.Busy {
		return waited, err
	}
	select {
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	return Waited{}, ctx.Err()
}

func (d *Desk) wait(ctx context.Context, giveUp <-chan struct{}, question Question) (Waited, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	e, err := d.findOrAdd(question)
	if err != nil {
		return Waited{}, err
	}
	waited := Waited{ApprovalID: e.View.ID}
	if !e.answered {
		changed := e.changed
		e.waiters++
		d.onChange()
		d.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		case <-giveUp:
			waited.Pending = true
		}
		d.mu.Lock()
		e.waiters--
		d.onChange()
	}
	switch {
	case e.denial != nil:
		e.closed = true
		waited.Denial = e.denial
	case ctx.Err() != nil:
		if e.waiters == 0 {
			d.takeBack(e)
		}
		return waited, ctx.Err()
	}
	return waited, nil
}

// findOrAdd returns the entry of the question's call, and adds one if there is none.
func (d *Desk) findOrAdd(question Question) (*entry, error) {
	if e := d.forCall(question.CallKey); e != nil {
		return e, nil
	}
	if err := d.checkMayAsk(question.View.Client); err != nil {
		return nil, err
	}
	e := &entry{Question: question, changed: make(chan struct{})}
	e.View.ID = store.NewID("ap")
	e.View.CreatedAt = time.Now()
	e.timer = time.AfterFunc(Lifetime, func() { d.expire(e) })
	if e.NeverExpires {
		e.timer.Stop()
	} else {
		e.View.ExpiresAt = e.View.CreatedAt.Add(Lifetime)
	}
	d.entries = append(d.entries, e)
	return e, nil
}
