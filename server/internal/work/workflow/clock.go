package workflow

import (
	"context"
	"errors"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

// clock ends a call at its step's timeout. It stands still while the user is asked.
type clock struct {
	ctx     context.Context //nolint:containedctx // it is what the clock ends
	end     context.CancelCauseFunc
	timeout time.Duration
	timer   *time.Timer
}

var errTimedOut = errors.New("timed out")

func startClock(ctx context.Context, timeoutSec int, since time.Time) *clock {
	c := &clock{timeout: time.Duration(timeoutSec) * time.Second}
	c.ctx, c.end = context.WithCancelCause(ctx)
	c.timer = time.AfterFunc(time.Hour, func() { c.end(errTimedOut) })
	c.set(true, since)
	return c
}

func (c *clock) set(running bool, since time.Time) {
	c.timer.Stop()
	if running && c.timeout > 0 {
		c.timer.Reset(time.Until(since.Add(c.timeout)))
	}
}

func (c *clock) stop() {
	c.timer.Stop()
	c.end(nil)
}

// explain words a call that the clock has cancelled as a timeout.
func (c *clock) explain(outcome tool.Outcome) tool.Outcome {
	failure := outcome.Error
	if failure != nil && failure != errStillRunning && failure.Code == fault.Cancelled &&
		errors.Is(context.Cause(c.ctx), errTimedOut) {
		outcome.Error = fault.Errorf(fault.Timeout, "it ran for longer than %s, and was ended", c.timeout).
			WithHint("Raise the step's timeout_sec.")
	}
	return outcome
}
