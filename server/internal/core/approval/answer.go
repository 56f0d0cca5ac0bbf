package approval

import (
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
)

// Open lists the unanswered questions in their turn: the oldest first, but
// those of the client that was answered last behind all others.
func (d *Desk) Open() []control.Approval {
	d.mu.Lock()
	defer d.mu.Unlock()
	open := []control.Approval{}
	for _, e := range d.entries {
		if !e.answered {
			view := e.View
			view.Waiting = e.waiters > 0
			open = append(open, view)
		}
	}
	return open
}

// Answer settles a question. For an Allow it first calls apply, which makes
// the grants and the workspace that the answer asks for.
func (d *Desk) Answer(id string, answer control.Answer, apply func(Question) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	e := d.find(func(e *entry) bool { return e.View.ID == id && !e.answered })
	if e == nil {
		return fault.Errorf(fault.NotFound,
			"no request %.40q is waiting: it was answered, withdrawn or has expired", id)
	}
	switch answer.Choice {
	case control.Deny:
		d.deny(e, answer.Reason)
		d.moveToBack(e.View.Client)
		return nil
	case control.AllowHour, control.AllowAlways:
		if len(e.Offered) == 0 {
			return fault.Errorf(fault.InvalidArgument, "this request can only be allowed once")
		}
	case control.AllowOnce:
	default:
		return fault.Errorf(fault.InvalidArgument, "the choice must be once, hour, always or deny, not %q",
			answer.Choice)
	}
	if answer.AddWorkspace && e.View.Workspace == "" {
		return fault.Errorf(fault.InvalidArgument, "this request offers no workspace")
	}
	if err := apply(e.Question); err != nil {
		return err
	}
	d.settle(e, nil)
	d.moveToBack(e.View.Client)
	return nil
}

func (d *Desk) deny(e *entry, reason string) {
	d.settle(e, &Denial{By: policy.ByUser, Error: refusal("the user denied this call", reason)})
}

func refusal(message, reason string) *fault.Error {
	if reason != "" {
		message += ": " + reason
	}
	return fault.Errorf(fault.Denied, "%s", message).
		WithHint("Do not try to get round it. Ask the user what to do instead.")
}

// Recheck has the waiting calls judged again, after the policy has changed.
func (d *Desk) Recheck() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range d.entries {
		d.wake(e)
	}
}

// DenyAll denies a client's questions, or everyone's if client is empty, and
// voids the Allows that were not used yet.
func (d *Desk) DenyAll(client, why string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, e := range slices.Clone(d.entries) {
		if e.denial == nil && (client == "" || e.View.Client == client) {
			d.denyAndClose(e, policy.ByUser, why)
		}
	}
}
