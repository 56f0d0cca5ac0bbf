package gate

import (
	"context"
	"errors"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/core/approval"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
)

// maxReplans bounds how often a call starts again because files keep changing.
const maxReplans = 8

// errReplan means that the world changed under a plan that nobody was shown.
var errReplan = fault.Errorf(fault.StaleFile, "the files kept changing while the call ran").
	WithHint("Make the call again.")

// pass plans a call until it may run, and runs it. Each answer of the user's
// is followed by a fresh plan, which runs only if it is the one that was shown.
func (c *call) pass(ctx context.Context, request tool.Request) (*tool.Result, error) {
	release := func() {}
	defer func() { release() }()
	defer c.memory.Close()
	for replans := 0; ; {
		release()
		c.memory.Close()
		var timed context.Context
		timed, release = c.timed(ctx)
		var err error
		if c.rules, err = c.Rules(c.caller.Client); err != nil {
			return nil, err
		}
		p := c.prepare(timed, request)
		if err := timed.Err(); err != nil {
			return nil, err
		}
		request = p.request
		c.describe(p)
		decision := p.decide()
		c.decided(decision.Outcome, decision.By)
		if decision.Outcome == policy.Deny {
			c.Approvals.Withdraw(p.key)
			return nil, decision.Refusal
		}
		if err := c.refuseRepeat(ctx, p); err != nil {
			c.decided(policy.Deny, policy.ByRule)
			return nil, err
		}
		mayRun, result, err := c.consult(ctx, p, decision)
		if result != nil || err != nil {
			return result, err
		}
		if !mayRun {
			continue
		}
		request.ApprovalID = ""
		c.setAsking(false)
		if cleared := p.clearances(); len(cleared) > 0 {
			c.cleared = append(c.cleared, cleared...)
			c.shown = false
			continue
		}
		result, err = c.carryOutReserved(timed, p)
		replans++
		if !errors.Is(err, errReplan) || replans == maxReplans {
			return result, err
		}
	}
}

// carryOutReserved holds the room that the call's undo needs while it runs.
func (c *call) carryOutReserved(ctx context.Context, p *prepared) (*tool.Result, error) {
	if p.dryRun {
		return c.carryOut(ctx, p)
	}
	release, ok := c.UndoStore.Reserve(ctx, p.keptBytes())
	if !ok { // another call has taken it since this one was planned
		c.shown = false
		return nil, errReplan
	}
	defer release()
	return c.carryOut(ctx, p)
}

// consult uses the user's answer if there is one, and else waits for one if
// the policy asks. With no result, error or leave to run, the plan is made again.
func (c *call) consult(
	ctx context.Context,
	p *prepared,
	decision policy.Decision,
) (mayRun bool, _ *tool.Result, _ error) {
	asks := decision.Outcome == policy.Ask
	standing, denial := c.Approvals.Claim(p.key, p.fingerprint, asks)
	switch {
	case denial != nil:
		c.decided(policy.Deny, denial.By)
		return false, nil, denial.Error
	case standing == approval.Stale && c.subcall.NeverExpires:
		return false, nil, nil // hours may have passed, and nobody is there to repeat the call
	case standing == approval.Stale:
		return false, nil, fault.Errorf(fault.StaleFile,
			"what the call would do has changed since the user was shown it, so it did not run").
			WithHint("Look again, then repeat the call.")
	case standing == approval.Allowed:
		c.decided(policy.Allow, policy.ByUser)
		c.shown = true
		return true, nil, nil
	case standing == approval.NotAsked && p.request.ApprovalID != "":
		return false, nil, approval.UsedUp(p.request.ApprovalID)
	case !asks:
		return true, nil, nil
	}

	c.progress("Waiting for the user's approval")
	c.setAsking(true)
	giveUp, stop := c.whenToGiveUp()
	defer stop()
	waited, err := c.Approvals.Wait(ctx, giveUp, c.question(p, decision))
	switch {
	case err != nil:
		return false, nil, err
	case waited.Denial != nil:
		c.decided(policy.Deny, waited.Denial.By)
		return false, nil, waited.Denial.Error
	case waited.Pending:
		c.awaitLateCancel(ctx, p)
		return false, pending(waited.ApprovalID), nil
	}
	return false, nil, nil
}

// whenToGiveUp gives a channel that is closed when the call must answer, or nobody is left to hear it.
func (c *call) whenToGiveUp() (<-chan struct{}, context.CancelFunc) {
	if c.isSubcall {
		return nil, func() {}
	}
	ctx, stop := context.WithTimeout(context.Background(), time.Until(c.waitBy))
	go func() {
		select {
		case <-c.caller.Gone:
			stop()
		case <-ctx.Done():
		}
	}()
	return ctx.Done(), stop
}

// awaitLateCancel withdraws the question of a client that hangs up first and
// cancels just after, as the Go SDK does.
func (c *call) awaitLateCancel(ctx context.Context, p *prepared) {
	select {
	case <-c.caller.Gone:
	default:
		return
	}
	select {
	case <-ctx.Done():
		c.Approvals.Withdraw(p.key)
	case <-time.After(2 * time.Second):
	}
}

// pending says nothing of the plan: the client may not be allowed to know it.
func pending(approvalID string) *tool.Result {
	return &tool.Result{
		Data: struct {
			ApprovalID string `json:"approval_id"`
		}{approvalID},
		Errors: []*fault.Error{
			fault.Errorf(fault.ApprovalPending, "the user has not answered yet; nothing has run").
				WithHint("Tell the user that Deskhand is asking, then call approval_wait with approval_id %q.",
					approvalID),
		},
	}
}

// clearances returns leave for all that stopped planning, once it is allowed.
func (p *prepared) clearances() []policy.Grant {
	grants := p.unreached()
	for _, part := range p.parts() {
		if part.handle.needed != nil {
			for _, effect := range part.effects() {
				grants = append(grants, policy.Exactly(effect))
			}
		}
	}
	return grants
}

// unreached returns leave to touch the network paths that stopped planning.
func (p *prepared) unreached() []policy.Grant {
	var grants []policy.Grant
	for _, part := range p.parts() {
		if network, ok := errors.AsType[*fspath.UnreachedError](part.err); ok {
			grants = append(grants, policy.Grant{Effect: tool.ReadPath, Scope: network.Path})
		}
	}
	return grants
}

func (c *call) progress(message string) {
	if c.caller.Progress != nil {
		c.caller.Progress(message)
	}
}

func (c *call) decided(outcome policy.Outcome, by policy.Decider) {
	c.record.Decision = outcome.String()
	c.record.DecidedBy = string(by)
	if outcome == policy.Ask {
		c.record.Decision, c.record.DecidedBy = "pending", ""
	}
}

// describe fills in the activity record from a plan.
func (c *call) describe(p *prepared) {
	c.record.Tool = p.request.Tool
	c.record.Summary = p.summary()
	c.record.Targets = nil
	c.record.Command = ""
	seen := map[string]bool{"": true}
	for _, part := range p.parts() {
		for _, effect := range part.handle.recorded() {
			if !seen[effect.Target] {
				seen[effect.Target] = true
				c.record.Targets = append(c.record.Targets, effect.Target)
			}
		}
		if part.plan != nil && c.record.Command == "" {
			c.record.Command = part.plan.Preview.Command
		}
	}
}
