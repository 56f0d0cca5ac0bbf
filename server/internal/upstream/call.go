package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/upstream/auth"
)

// sentCall is a call that has been sent. It is never sent again.
type sentCall struct {
	cancel   context.CancelFunc
	progress chan string
	done     chan struct{}
	result   *tool.Result
	state    opstate.State
}

func (p *proxy) run(
	ctx context.Context,
	call tool.Call,
	args json.RawMessage,
	operationID string,
) (*tool.Result, error) {
	s, err := p.approvedServer()
	if err != nil {
		return nil, err
	}
	if !s.beginWork() {
		return nil, s.unavailable(errStopped)
	}
	l, release, err := p.verifiedLink(ctx, s)
	if err != nil {
		s.endWork()
		return nil, err
	}
	sent := &sentCall{progress: make(chan string, 16), done: make(chan struct{})}
	callCtx, cancel := context.WithTimeout(context.Background(), s.callLimit)
	sent.cancel = cancel
	go func() {
		defer s.endWork()
		defer close(sent.done)
		defer release()
		defer cancel()
		answer, err := l.call(callCtx, p.Name, args, sent.progress)
		sent.result, sent.state = p.outcome(callCtx, s, answer, err, operationID)
	}()
	if !sent.wait(ctx, call.Progress) {
		return p.continueAsJob(ctx, call, sent, operationID)
	}
	if sent.state != opstate.Done {
		sent.result.Settle = func(finish func(opstate.State)) { finish(sent.state) }
	}
	return sent.result, nil
}

// wait passes progress on until the call ends, and cancels it with ctx. It
// is false if ctx's time ran out first.
func (sent *sentCall) wait(ctx context.Context, progress func(string)) bool {
	for {
		select {
		case message := <-sent.progress:
			progress(message)
		case <-sent.done:
			for len(sent.progress) > 0 {
				progress(<-sent.progress)
			}
			return true
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
				return false
			}
			sent.cancel()
			<-sent.done
			return true
		}
	}
}

// outcome words how a call ended, and says what the journal is to hold.
func (p *proxy) outcome(
	ctx context.Context,
	s *server,
	answer *mcp.CallToolResult,
	err error,
	operationID string,
) (*tool.Result, opstate.State) {
	if err == nil {
		return resultOf(ctx, p.name, answer), opstate.Done
	}
	fail := func(state opstate.State, failure *fault.Error) (*tool.Result, opstate.State) {
		return &tool.Result{Errors: []*fault.Error{failure}}, state
	}
	var partly string
	if p.risk() != control.Read {
		partly = "It may have done part of its work. Check before you call it again."
	}
	_, notSent := errors.AsType[*notSentError](err)
	refusal := serverErrorIn(err)
	switch {
	case refusal != nil:
		return fail(opstate.Done, refusalOf(p.name, refusal))
	case errors.Is(err, context.DeadlineExceeded) && !notSent:
		return fail(opstate.Done,
			fault.Errorf(fault.Timeout, "%s did not answer within %s, and was cancelled",
				p.name, s.callLimit.Round(time.Second)).WithHint("%s", partly))
	case errors.Is(err, context.Canceled) && s.ctx.Err() == nil:
		return fail(opstate.Done,
			fault.Errorf(fault.Cancelled, "the call of %s was cancelled", p.name).WithHint("%s", partly))
	case notSent:
		return fail(opstate.NotDone, s.unavailable(err))
	}
	s.log.Error("a call got no answer", "tool", p.Name, "error", err)
	what := "its answer was lost or could not be read"
	if errors.Is(err, errTooLarge) {
		what = errTooLarge.Error()
	}
	if p.risk() == control.Read {
		return fail(opstate.Done,
			fault.Errorf(fault.Unavailable, "%s was called, but %s", p.name, what).
				WithHint("Deskhand connects again when it is next called."))
	}
	return fail(opstate.Uncertain,
		fault.Errorf(fault.Uncertain, "%s was called, but %s; it may have taken effect, and has not been sent again",
			p.name, what).
			WithHint("Check whether it did. inspect_uncertain_operation has it as operation_id %q.", operationID))
}

// unavailable words a failure to reach the server. Clients read it, so it quotes nothing that the server said.
func (s *server) unavailable(err error) *fault.Error {
	reason := "it failed to start or to answer"
	hint := "The user can see why with `deskhand upstream logs " + s.Name + "`."
	notSent, isNotSent := errors.AsType[*notSentError](err)
	switch {
	case errors.Is(err, auth.ErrNeedsLogin):
		reason = auth.ErrNeedsLogin.Error()
		hint = "The user can run `deskhand upstream login " + s.Name + "`."
	case errors.Is(err, auth.ErrRenewal):
		reason = auth.ErrRenewal.Error()
		hint = "Try again shortly."
	case errors.Is(err, auth.ErrKeyring):
		reason = auth.ErrKeyring.Error()
	case isNotSent:
		reason = notSent.Error()
	case errors.Is(err, context.DeadlineExceeded):
		reason, hint = "it has not answered yet", "It may still be starting. Try again shortly."
	case errors.Is(err, context.Canceled):
		return tool.Explain(err)
	}
	return fault.Errorf(fault.Unavailable, "the server %s is not available, so nothing was sent: %s", s.Name, reason).
		WithHint("%s", hint)
}
