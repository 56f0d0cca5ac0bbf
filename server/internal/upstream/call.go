package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/opstate"
	"deskhand/server/internal/upstream/auth"
	"deskhand/server/internal/upstream/schema"
)

var camelHump = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// proxy is an approved tool. It finds its server anew for each call, so that a
// change to the config holds at once.
type proxy struct {
	hub              *Hub
	server, identity string
	// name is "server:tool".
	name string
	definition
}

func (s *server) toolOf(d definition) *tool.Tool {
	p := &proxy{hub: s.hub, server: s.Name, identity: s.identity, name: s.Name + ":" + d.Name, definition: d}
	input := schema.Clean(d.InputSchema)
	return tool.Foreign(tool.Spec{
		Name:        p.name,
		Risk:        d.risk(),
		Description: tool.Cut(schema.WithoutHidden(cmp.Or(d.Description, d.Title)), schema.MaxText),
		Keywords:    camelHump.ReplaceAllString(d.Name, "$1 $2") + " " + d.Title,
	}, input.Schema, input.Fit, p.plan)
}

func (p *proxy) plan(ctx context.Context, call tool.Call, args json.RawMessage) (*tool.Plan, error) {
	s, err := p.admitted()
	if err != nil {
		return nil, err
	}
	effect := tool.Effect{Kind: tool.CallUpstream, Target: p.name, Thing: tool.Thing{Kind: tool.Server, Name: s.Name}}
	if p.risk() == control.Read {
		effect.Kind = tool.Inspect
	}
	plan := &tool.Plan{Summary: "Call " + p.name, Effects: []tool.Effect{effect}, Pin: p.identity + p.SHA256}
	plan.Run = func(ctx context.Context, operationID string) (*tool.Result, error) {
		return p.run(ctx, call, args, operationID)
	}
	if effect.Kind == tool.Inspect {
		return plan, nil
	}
	plan.Preview.Notes = shownArguments(args)
	if _, asked := call.Pinned(); !asked && s.plugin == nil && call.WouldAsk(effect) {
		// The user is not to be asked about a call that would then be stopped.
		if _, _, err := p.ready(ctx, s); err != nil {
			return nil, err
		}
	}
	return plan, nil
}

// admitted returns the server, if the tool is still as approved for it.
func (p *proxy) admitted() (*server, error) {
	s, err := p.hub.find(p.server)
	if err == nil {
		err = s.heldBack(p.Name)
	}
	if err != nil {
		return nil, err
	}
	if _, approved := s.offered(); s.identity != p.identity || approved[p.Name].SHA256 != p.SHA256 {
		return nil, fault.Errorf(fault.Conflict, "%s has just been replaced, and was not called", p.name).
			WithHint("Look it up again with retrieve_tools.")
	}
	return s, nil
}

// ready gives a link on which the server has just listed the tool as approved.
// It asks before every call, since a server need not announce a change.
func (p *proxy) ready(ctx context.Context, s *server) (l *link, release func(), err error) {
	var tools []*mcp.Tool
	release = func() {}
	if s.plugin == nil {
		l, tools, err = s.current(ctx)
	} else {
		l, tools, release, err = s.fresh(ctx)
	}
	if err != nil {
		return nil, nil, s.unavailable(err)
	}
	var same bool
	if at := slices.IndexFunc(tools, func(t *mcp.Tool) bool { return t.Name == p.Name }); at >= 0 {
		now, _ := define(tools[at]) // one that is no longer fit has no hash
		same = now.SHA256 == p.SHA256
	}
	if !same {
		s.see(tools)
	}
	if _, err = p.admitted(); err == nil && !same {
		err = fault.Errorf(fault.Denied, "%s keeps changing, and was not called", p.name)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return l, release, nil
}

// fresh starts a plugin's child for one call.
func (s *server) fresh(ctx context.Context) (_ *link, _ []*mcp.Tool, release func(), _ error) {
	select {
	case s.seats <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, nil, ctx.Err()
	}
	life, end := context.WithCancel(s.ctx)
	stop := context.AfterFunc(ctx, end)
	l, err := s.open(life)
	release = func() {
		end()
		if l != nil {
			<-l.gone
		}
		<-s.seats
	}
	var tools []*mcp.Tool
	if err == nil {
		tools, err = l.list(life, min(listWithin, s.callLimit))
	}
	if !stop() {
		err = ctx.Err()
	} else {
		s.mu.Lock()
		s.failure = nil
		if err != nil {
			s.fail(err)
		}
		s.mu.Unlock()
		s.hub.services.OnChange()
	}
	if err != nil {
		release()
		return nil, nil, nil, err
	}
	return l, tools, release, nil
}

// flight is a call that has been sent. It is never sent again.
type flight struct {
	cancel   context.CancelFunc
	progress chan string
	landed   chan struct{}
	result   *tool.Result
	state    opstate.State
}

func (p *proxy) run(
	ctx context.Context,
	call tool.Call,
	args json.RawMessage,
	operationID string,
) (*tool.Result, error) {
	s, err := p.admitted()
	if err != nil {
		return nil, err
	}
	if !s.enlist() {
		return nil, s.unavailable(errStopped)
	}
	l, release, err := p.ready(ctx, s)
	if err != nil {
		s.dismiss()
		return nil, err
	}
	f := &flight{progress: make(chan string, 16), landed: make(chan struct{})}
	flying, cancel := context.WithTimeout(context.Background(), s.callLimit)
	f.cancel = cancel
	go func() {
		defer s.dismiss()
		defer close(f.landed)
		defer release()
		defer cancel()
		answer, err := l.call(flying, p.Name, args, f.progress)
		f.result, f.state = p.outcome(flying, s, answer, err, operationID)
	}()
	if !f.attend(ctx, call.Progress) {
		return p.detach(ctx, call, f, operationID)
	}
	if f.state != opstate.Done {
		f.result.Settle = func(finish func(opstate.State)) { finish(f.state) }
	}
	return f.result, nil
}

// attend passes progress on until the call ends, and cancels it with ctx. It
// is false if ctx's time ran out first.
func (f *flight) attend(ctx context.Context, progress func(string)) bool {
	for {
		select {
		case message := <-f.progress:
			progress(message)
		case <-f.landed:
			for len(f.progress) > 0 {
				progress(<-f.progress)
			}
			return true
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
				return false
			}
			f.cancel()
			<-f.landed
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
	_, never := errors.AsType[*notSentError](err)
	switch refusal := answerIn(err); {
	case refusal != nil:
		return fail(opstate.Done, refusalOf(p.name, refusal))
	case errors.Is(err, context.DeadlineExceeded) && !never:
		return fail(opstate.Done,
			fault.Errorf(fault.Timeout, "%s did not answer within %s, and was cancelled",
				p.name, s.callLimit.Round(time.Second)).WithHint("%s", partly))
	case errors.Is(err, context.Canceled) && s.ctx.Err() == nil:
		return fail(opstate.Done,
			fault.Errorf(fault.Cancelled, "the call of %s was cancelled", p.name).WithHint("%s", partly))
	case never:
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

// unavailable is for clients, so it quotes nothing that the server said.
func (s *server) unavailable(err error) *fault.Error {
	reason, hint := "it failed to start or to answer", "The user can see why with `deskhand upstream logs "+s.Name+"`."
	switch never, ok := errors.AsType[*notSentError](err); {
	case errors.Is(err, auth.ErrNeedsLogin):
		reason = auth.ErrNeedsLogin.Error()
		hint = "The user can run `deskhand upstream login " + s.Name + "`."
	case errors.Is(err, auth.ErrRenewal):
		reason = auth.ErrRenewal.Error()
		hint = "Try again shortly."
	case errors.Is(err, auth.ErrKeyring):
		reason = auth.ErrKeyring.Error()
	case ok:
		reason = never.Error()
	case errors.Is(err, context.DeadlineExceeded):
		reason, hint = "it has not answered yet", "It may still be starting. Try again shortly."
	case errors.Is(err, context.Canceled):
		return tool.Explain(err)
	}
	return fault.Errorf(fault.Unavailable, "the server %s is not available, so nothing was sent: %s", s.Name, reason).
		WithHint("%s", hint)
}
