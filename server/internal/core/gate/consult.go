package gate

import (
	"context"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/core/approval"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
)

// consult uses the user's answer if there is one, and else waits for one if
// the policy asks. If it gives no result and no error, and mayRun is false,
// the plan is to be made again.
func (c *call) consult(
	ctx context.Context,
	p *prepared,
	decision policy.Decision,
) (mayRun bool, _ *tool.Result, _ error) {
	asks := decision.Outcome == policy.Ask
	standing, denial := c.Approvals.Claim(p.questionKey, p.fingerprint, asks)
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
		c.Approvals.Withdraw(p.questionKey)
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
