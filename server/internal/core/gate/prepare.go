package gate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

const maxForwards = 4

// prepared is a call that has been planned, or has failed to be.
type prepared struct {
	request tool.Request // after any forwarding
	tool    *tool.Tool
	// callKey is the same for the same client, tool and arguments. key names
	// its question, which a subcall shares with no other call.
	callKey, key string
	dryRun       bool
	handle       *handle

	plan *tool.Plan // nil if planning failed
	err  error
	// meant are the effects that a tool gave with its error.
	meant []tool.Effect
	batch []*prepared

	// unkept says that undo has no room for what the plan destroys. whyNotKept
	// is set then, and if its deletes go to the trash for that reason.
	unkept     bool
	whyNotKept string
}

// prepare plans a request, following it wherever it is forwarded.
func (c *call) prepare(ctx context.Context, request tool.Request) *prepared {
	p := c.follow(ctx, request)
	if p.plan != nil && p.plan.Batch != nil {
		c.prepareBatch(ctx, p)
	}
	c.fitToStore(ctx, p)
	return p
}

func (c *call) follow(ctx context.Context, request tool.Request) *prepared {
	for hops := 0; ; hops++ {
		p := c.planOne(ctx, request)
		if p.plan == nil || p.plan.Forward == nil {
			return p
		}
		if hops == maxForwards {
			p.plan = nil
			p.err = fault.Errorf(fault.InvalidArgument, "calls are nested too deeply").WithHint("Name the tool itself.")
			return p
		}
		request = within(request, *p.plan.Forward, p.dryRun)
	}
}

// within returns an inner request under the limits of the outer one.
func within(outer, inner tool.Request, dryRun bool) tool.Request {
	if outer.Ceiling != "" && (inner.Ceiling == "" || policy.Rank(outer.Ceiling) < policy.Rank(inner.Ceiling)) {
		inner.Ceiling, inner.CeilingOf = outer.Ceiling, outer.CeilingOf
	}
	inner.DryRun = inner.DryRun || dryRun
	return inner
}

func (c *call) planOne(ctx context.Context, request tool.Request) *prepared {
	rules := *c.rules
	rules.Ceiling, rules.CeilingOf, rules.Approved = request.Ceiling, request.CeilingOf, c.subcall.Approved
	p := &prepared{request: request, handle: &handle{rules: &rules, progress: c.progress, subcall: &c.subcall}}
	p.handle.reserve = func(bytes int64) error { return c.memory.Take(ctx, bytes) }
	if p.tool, p.err = c.Catalog.Lookup(rules.Client, request.Tool); p.err == nil {
		p.err = c.barred(p.tool)
	}
	if p.err != nil {
		p.refuseIfDenied()
		return p
	}
	args, err := p.tool.Decode(request.Args)
	if err != nil {
		p.err = err
		return p
	}
	p.dryRun = args.DryRun || request.DryRun
	p.callKey = fschange.Hash(fmt.Appendf(nil, "%s %s %t %s", c.caller.Client, request.Tool, p.dryRun, args.JSON))
	p.key = p.callKey
	if c.isSubcall {
		p.key += c.record.RequestID
	}
	if len(c.cleared) == 0 {
		c.cleared = slices.Clone(c.Approvals.Cleared(p.key))
	}
	if c.pins == nil {
		c.pins = c.Approvals.Pins(p.key)
	}
	p.handle.pinned, p.handle.asked = c.pins[p.key]
	rules.Grants = append(slices.Clip(rules.Grants), c.cleared...)
	if p.err = c.recovering(func() (err error) {
		p.plan, err = p.tool.Plan(ctx, p.handle, args)
		return err
	}); p.err != nil && p.plan != nil {
		p.plan, p.meant = nil, p.plan.Effects
	}
	if p.plan != nil && p.plan.Undoes == "" {
		if err := requireWorkspaces(rules.Client.Workspaces, p.plan.Changes); err != nil {
			p.plan, p.err = nil, err
		}
	}
	if needed := p.handle.needed; needed != nil {
		// The user is asked about that effect alone; see clearances.
		p.plan, p.err, p.dryRun = needed, errNeedsLeave, false
	}
	if p.plan != nil && p.runsCommand() && !c.Catalog.AllowsCommands(rules.Client) {
		p.plan = nil
		p.err = fault.Errorf(fault.Denied, "the profile of %s allows no commands", c.caller.Client)
		p.refuseIfDenied()
	}
	return p
}

// refuseIfDenied makes a profile's denial the call's decision.
func (p *prepared) refuseIfDenied() {
	if failure := tool.Explain(p.err); failure.Code == fault.Denied {
		p.handle.refusal = &policy.Decision{Outcome: policy.Deny, By: policy.ByToken, Refusal: failure}
	}
}

func (p *prepared) runsCommand() bool {
	return slices.ContainsFunc(p.plan.Effects, func(effect tool.Effect) bool { return effect.Kind == tool.RunCommand })
}

// parts are the calls of a batch, or else the call itself.
func (p *prepared) parts() []*prepared {
	if p.batch != nil {
		return p.batch
	}
	return []*prepared{p}
}

// decide judges the call. One denial in a batch denies all of it.
func (p *prepared) decide() policy.Decision {
	var effects []tool.Effect
	for _, part := range p.parts() {
		if part.handle.refusal != nil {
			return *part.handle.refusal
		}
		own := part.effects()
		if part.request.Ceiling != p.request.Ceiling {
			if decision := part.handle.rules.Decide(own); decision.Outcome == policy.Deny {
				return decision
			}
		}
		effects = append(effects, own...)
	}
	return p.handle.rules.Decide(effects)
}

// effects are what the call is judged by. One that will change nothing is
// judged by what its reply could give away.
func (p *prepared) effects() []tool.Effect {
	if p.plan == nil {
		return p.handle.recorded()
	}
	effects := p.plannedEffects()
	if !p.dryRun {
		return effects
	}
	return append(slices.DeleteFunc(effects, func(effect tool.Effect) bool {
		return effect.Changes() && effect.Kind.Row().Caution != tool.Forbidden
	}), p.handle.recorded()...)
}

// plannedEffects are what carrying the plan out would do.
func (p *prepared) plannedEffects() []tool.Effect {
	if len(p.plan.Changes) == 0 && !slices.ContainsFunc(p.plan.Effects, tool.Effect.Changes) {
		return slices.Concat(p.handle.recorded(), p.plan.Effects)
	}
	effects := slices.Concat(p.handle.shownPaths(), p.plan.Effects, effectsOf(p.plan.Changes))
	if p.unkept {
		effects = append(effects, tool.Effect{Kind: tool.Irreversible, Target: p.plan.Changes[0].Path})
	}
	return effects
}

// mutates reports whether the call is to be journalled.
func (p *prepared) mutates() bool {
	return p.plan != nil && !p.dryRun && (p.tool.Risk != control.Read || len(p.plan.Changes) > 0 || p.runs())
}

// runs reports whether the plan does more than change files.
func (p *prepared) runs() bool {
	return slices.ContainsFunc(p.plan.Effects, func(effect tool.Effect) bool {
		return effect.Changes() && !effect.Kind.Row().OnlyChangesFiles
	})
}

// repeatKey is the same for a retry of the call. A command is retried by its
// text and folder, whatever the timeout, the spelling or the tool.
func (p *prepared) repeatKey() string {
	if p.plan != nil && len(p.plan.Changes) == 0 {
		for _, effect := range p.plan.Effects {
			if effect.Command != nil {
				return fschange.Hash(fmt.Appendf(nil, "%s %q %s",
					p.handle.rules.Client.Name, fspath.Key(effect.Target), effect.Command.Text))
			}
		}
	}
	return p.callKey
}

// fingerprint is the same for two plans that do the same to the same content.
func (p *prepared) fingerprint() string {
	sum := sha256.New()
	for _, part := range p.parts() {
		part.writeFingerprint(sum)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (p *prepared) writeFingerprint(w io.Writer) {
	write := func(values ...any) { _, _ = fmt.Fprintf(w, "%#v\n", values) }
	for _, effect := range p.handle.recorded() {
		write(effect.Target)
	}
	if p.plan == nil {
		return
	}
	write(p.unkept, p.plan.Pin, p.plan.Preview.Diff, p.plan.Preview.Command, p.plan.Preview.Dir)
	for _, effect := range p.plan.Effects {
		write(effect.Kind, effect.Target)
		if effect.Command != nil {
			write(*effect.Command)
		}
	}
	for _, change := range p.plan.Changes {
		switch {
		case change.Appends: // the diff holds what is added, and the file may grow meanwhile
			write(change.Path, change.After.Size-change.Before.Size)
		case !change.MakesPlainFolder():
			write(change.Path, change.From, change.Trash, change.Under, change.Before.Identity(),
				change.After.Identity())
		}
	}
}
