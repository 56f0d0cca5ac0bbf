package gate

import (
	"path/filepath"
	"slices"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/host/fs/fspath"
)

// effectsOf derives effects from changes. A move or a copy reads every source
// and writes every destination.
func effectsOf(changes []fschange.Change) []tool.Effect {
	var effects []tool.Effect
	add := func(kind tool.EffectKind, path string, folder bool, under []string) {
		effects = append(effects, tool.Effect{Kind: kind, Target: path, Folder: folder})
		for _, name := range under {
			effects = append(effects, tool.Effect{Kind: kind, Target: filepath.Join(path, name)})
		}
	}
	refilled := map[string]bool{}
	for _, change := range changes {
		refilled[fspath.Key(change.Path)] = !change.Removes()
	}
	// A folder that moves have emptied holds nothing to lose.
	left := map[string]bool{}
	for _, change := range changes {
		for dir := filepath.Dir(change.From); change.From != "" && !left[dir]; dir = filepath.Dir(dir) {
			left[dir] = true
		}
	}
	isEmptiedByMove := func(change fschange.Change) bool {
		return change.Before.Kind == fschange.Dir && left[change.Path]
	}
	for _, change := range changes {
		if change.IsGitsOwn() { // the plan declares what it does to the repository
			continue
		}
		kind := tool.ChangePath
		if change.Trash || change.Removes() && !refilled[fspath.Key(change.Path)] && !isEmptiedByMove(change) {
			kind = tool.DeletePath
		}
		add(kind, change.Path, change.After.Kind == fschange.Dir, change.Under)
		if change.Before.Kind == fschange.File && change.After.Kind == fschange.File {
			effects[len(effects)-1].HardLinked = fspath.LinkCount(change.Path) > 1
		}
		if change.From != "" {
			add(tool.ReadPath, change.From, change.After.Kind == fschange.Dir, change.Under)
			add(tool.ChangePath, change.From, false, change.Under)
		}
		if change.CopyOf != "" {
			add(tool.ReadPath, change.CopyOf, false, nil)
		}
	}
	return effects
}

// requireWorkspaces refuses to make a workspace's folder anew. It may lie on a
// drive that is not connected, and the work would go where nobody looks for it.
func requireWorkspaces(workspaces []control.Workspace, changes []fschange.Change) error {
	for _, change := range changes {
		for _, workspace := range workspaces {
			if change.MakesPlainFolder() && fspath.Same(change.Path, workspace.Path) {
				return fault.Errorf(fault.Unavailable, "the folder of the workspace %s is gone", workspace.Path).
					WithHint("It may have been moved, or its drive may not be connected. Ask the user.")
			}
		}
	}
	return nil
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
		return p.handle.allReads()
	}
	effects := p.plannedEffects()
	if !p.dryRun {
		return effects
	}
	// A dry run makes no change, so only a change that is forbidden counts.
	effects = slices.DeleteFunc(effects, func(effect tool.Effect) bool {
		row := effect.Kind.Row()
		return row.OnlyWhenRun || effect.Changes() && row.Caution != tool.Forbidden
	})
	return append(effects, p.handle.allReads()...)
}

// plannedEffects are what carrying the plan out would do.
func (p *prepared) plannedEffects() []tool.Effect {
	if len(p.plan.Changes) == 0 && !slices.ContainsFunc(p.plan.Effects, tool.Effect.Changes) {
		return slices.Concat(p.handle.allReads(), p.plan.Effects)
	}
	effects := slices.Concat(p.handle.shownReads(), p.plan.Effects, effectsOf(p.plan.Changes))
	if p.noRoomForUndo {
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

func (p *prepared) runsCommand() bool {
	return slices.ContainsFunc(p.plan.Effects, func(effect tool.Effect) bool {
		return slices.Contains([]tool.EffectKind{tool.RunCommand, tool.RunSandboxed, tool.RunUnderstood}, effect.Kind)
	})
}
