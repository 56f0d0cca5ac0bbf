package gate

import (
	"context"
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
)

// Foresee plans a subcall without running it. With undone, the forecast also
// covers taking it back.
func (g *Gate) Foresee(ctx context.Context, subcall tool.Subcall, undone bool) tool.Forecast {
	c := g.forSubcall(subcall)
	var err error
	if c.rules, err = c.Rules(subcall.Client); err != nil {
		return tool.Forecast{Refusal: tool.Explain(err)}
	}
	ctx, stop := c.withTimeLimit(ctx)
	defer stop()
	defer c.memory.Close()
	p := c.prepare(ctx, subcall.Request)
	if decision := p.decide(); decision.Outcome == policy.Deny {
		return tool.Forecast{Refusal: decision.Refusal}
	}
	forecast := tool.Forecast{Summary: p.summary(), Preview: p.preview()}
	forecast.Reversibility, forecast.UndoNote = p.reversibility()
	var effects, reads []tool.Effect
	for _, part := range p.parts() {
		reads = append(reads, part.handle.allReads()...)
		if part.plan != nil {
			effects = append(effects, part.effects()...)
			if undone {
				effects = append(effects, part.undoEffects()...)
			}
			continue
		}
		// An earlier step may yet make what this one lacks.
		forecast.Problem = tool.Explain(part.err)
		intended := append(part.handle.intended(), part.effectsDespiteError...)
		if slices.ContainsFunc(intended, tool.Effect.Changes) {
			forecast.Reversibility, forecast.UndoNote = control.PartlyUndone, "What it will change is not known yet."
		}
		effects = append(effects, intended...)
	}
	rules := p.handle.rules
	forecast.Private = rules.Decide(reads).Outcome != policy.Allow ||
		slices.ContainsFunc(p.parts(), func(part *prepared) bool { return part.plan != nil && part.plan.ForUserOnly })
	seen := map[string]bool{}
	var asking []tool.Effect
	for _, effect := range effects {
		key := policy.Key(effect)
		outcome := rules.Judge(effect).Outcome
		if seen[key] || outcome == policy.Deny {
			continue
		}
		seen[key] = true
		forecast.Effects = append(forecast.Effects, tool.Foreseen{Effect: effect, Asks: outcome == policy.Ask})
		if outcome == policy.Ask {
			asking = append(asking, effect)
		}
	}
	forecast.Reasons = rules.Decide(asking).Reasons
	return forecast
}

// undoEffects are those of taking a plan back that the plan itself lacks.
func (p *prepared) undoEffects() []tool.Effect {
	var effects []tool.Effect
	for _, change := range p.plan.Changes {
		switch {
		case change.Removes():
			effects = append(effects, tool.Effect{Kind: tool.ChangePath, Target: change.Path})
		case change.Before.Kind == fschange.Absent && change.From == "":
			effects = append(effects, tool.Effect{Kind: tool.DeletePath, Target: change.Path})
		}
	}
	return effects
}

// intended are the effects that the paths which a tool took point to.
func (h *handle) intended() []tool.Effect {
	h.mu.RLock()
	defer h.mu.RUnlock()
	var effects []tool.Effect
	for _, use := range h.uses {
		add := func(kind tool.EffectKind) {
			effects = append(effects, tool.Effect{Kind: kind, Target: use.read.Target, Folder: use.read.Folder})
		}
		if use.shown {
			add(use.read.Kind)
		}
		if use.purpose == tool.Edit || use.purpose == tool.Write || use.purpose.ChangesEntry() {
			add(tool.ChangePath)
		}
		if use.purpose.ChangesEntry() {
			add(tool.DeletePath)
		}
	}
	return effects
}
