package policy

import (
	"path/filepath"
	"reflect"
	"slices"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
)

// offer returns the grants that would cover an effect that asks.
func (r *Rules) offer(effect tool.Effect, rule tool.Rule) []Grant {
	if !grantable(effect, rule) {
		return nil
	}
	grant := Grant{Effect: effect.Kind, Scope: effect.Target}
	workspace := r.workspaceOf(effect.Target).Path
	switch {
	case effect.Kind == tool.RunCommand:
		return r.offerCommand(effect, workspace)
	case !effect.NamesPath() || r.needsOwnGrant(effect, rule):
		// The grant covers only this target.
	case rule.Caution == tool.UndoableChange:
		grant.Scope = workspace
		grant.Below = true
	case r.folderOf(effect) != "":
		grant.Scope = r.folderOf(effect)
		grant.Below = true
	}
	return []Grant{grant}
}

func (r *Rules) offerCommand(effect tool.Effect, workspace string) []Grant {
	if workspace == "" || len(effect.Command.Parts) == 0 {
		return []Grant{exactCommand(effect)}
	}
	var grants []Grant
	for _, part := range effect.Command.Parts {
		if !r.partGranted(effect.Target, part) {
			grants = append(grants, Grant{
				Effect:     tool.RunCommand,
				Scope:      workspace,
				Below:      true,
				Executable: part.Executable,
				Prefix:     prefixOf(part),
				Scripts:    part.Script,
			})
		}
	}
	return grants
}

// folderOf returns the folder that an effect on a path concerns, or "" if
// that is too wide to be granted whole.
func (r *Rules) folderOf(effect tool.Effect) string {
	folder := effect.Target
	if !effect.Folder {
		folder = filepath.Dir(folder)
	}
	if fspath.IsRoot(folder) || fspath.Within(folder, r.UserHome) {
		return ""
	}
	return folder
}

// merge adds grants to a list, keeping only the widest.
func merge(list, grants []Grant) []Grant {
	for _, grant := range grants {
		if len(list) > maxOffered*maxOffered {
			break // too many to offer, whatever follows
		}
		if !slices.ContainsFunc(list, func(other Grant) bool { return other.subsumes(grant) }) {
			list = slices.DeleteFunc(list, grant.subsumes)
			list = append(list, grant)
		}
	}
	return list
}

func (g Grant) subsumes(other Grant) bool {
	if g.Effect == tool.RunCommand || !g.implies(other.Effect) {
		return reflect.DeepEqual(g, other)
	}
	if other.Below {
		return g.Below && fspath.Within(g.Scope, other.Scope)
	}
	// One file is offered only where a folder's grant would leave it out.
	return !g.Below && fspath.Same(g.Scope, other.Scope)
}
