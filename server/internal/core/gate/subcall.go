package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/approval"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/activity"
	"deskhand/server/internal/state/store"
)

func (g *Gate) forSubcall(subcall tool.Subcall) *call {
	c := g.newCall(Caller{Client: subcall.Client}, subcall.Tool)
	c.subcall, c.isSubcall = subcall, true
	return c
}

// Run implements tool.Gate.
func (g *Gate) Run(ctx context.Context, subcall tool.Subcall) tool.Outcome {
	g.running.Add(1)
	defer g.running.Add(-1)
	ctx, stop := withCutShort(ctx, subcall.CutShort)
	defer stop()
	c := g.forSubcall(subcall)
	result := c.guarded(func() (*tool.Result, error) { return c.pass(ctx, subcall.Request) })
	c.setAsking(false)
	h := headOf(result)
	h.add(control.Encode(gateData{OperationID: c.record.OperationID}))
	c.log(result, activity.Content{
		Args:  subcall.Args,
		Reply: control.Reply{Head: control.Encode(h), Text: result.Text},
	})

	outcome := result.Outcome()
	outcome.Data = h.Data
	outcome.OperationID = c.record.OperationID
	outcome.Repeatable = !c.mayHaveActed.Load()
	return outcome
}

// Ask implements tool.Gate.
func (g *Gate) Ask(ctx context.Context, subcall tool.Subcall, view control.Approval) *fault.Error {
	ctx, stop := withCutShort(ctx, subcall.CutShort)
	defer stop()
	c := g.forSubcall(subcall)
	defer c.setAsking(false)
	view.Client, view.Tool, view.Origin = subcall.Client, subcall.Tool, subcall.Origin
	c.record.Summary = view.Summary
	c.decided(policy.Ask, "")
	question := approval.Question{CallKey: store.NewID("ask"), View: view, NeverExpires: subcall.NeverExpires}
	defer c.Approvals.Withdraw(question.CallKey)
	result := c.guarded(func() (*tool.Result, error) {
		waited, err := c.Approvals.Await(ctx, nil, question, func(standing approval.Standing) error {
			if _, err := c.Rules(subcall.Client); err != nil {
				return err
			}
			if standing != approval.Allowed {
				c.setAsking(true)
			}
			return nil
		})
		switch {
		case err != nil:
			return nil, err
		case waited.Denial != nil:
			c.decided(policy.Deny, waited.Denial.By)
			return nil, waited.Denial.Error
		}
		c.decided(policy.Allow, policy.ByUser)
		return new(tool.Result), nil
	})
	c.log(result, activity.Content{})
	return result.Outcome().Error
}

func (c *call) setAsking(asking bool) {
	if c.asking != asking && c.subcall.Asking != nil {
		c.subcall.Asking(asking)
	}
	c.asking = asking
}

// withTimeLimit gives a subcall, which may have waited for hours, the time of a call.
func (c *call) withTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	if !c.isSubcall {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, answerWithin)
}

// checkNotBarred refuses a tool that the subcall may not reach.
func (c *call) checkNotBarred(t *tool.Tool) error {
	if !slices.Contains(c.subcall.Barred, t.Name) && !slices.Contains(c.subcall.Barred, string(t.Domain)) {
		return nil
	}
	return fault.Errorf(fault.Denied, "%s cannot call %s",
		cmp.Or(c.subcall.Origin, "work that goes on by itself"), t.Name)
}

// earlyDeadline is a context whose time can run out early. Tools treat that
// otherwise than being cancelled: they finish or hand over what they began.
type earlyDeadline struct {
	context.Context                 //nolint:containedctx // it is one
	ended           context.Context //nolint:containedctx // as above
}

func withCutShort(ctx context.Context, cutShort <-chan struct{}) (context.Context, func()) {
	if cutShort == nil {
		return ctx, func() {}
	}
	ended, end := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-cutShort:
			end(context.DeadlineExceeded)
		case <-ended.Done():
		}
	}()
	return earlyDeadline{context.WithoutCancel(ctx), ended}, func() { end(nil) }
}

func (d earlyDeadline) Deadline() (time.Time, bool) { return d.ended.Deadline() }

func (d earlyDeadline) Done() <-chan struct{} { return d.ended.Done() }

func (d earlyDeadline) Err() error {
	if errors.Is(context.Cause(d.ended), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return d.ended.Err()
}
