package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
)

// Grant lets one client have one kind of effect in one scope. It is stored
// as JSON.
type Grant struct {
	Effect tool.EffectKind `json:"effect"`
	// Scope is a path, or the target of an effect that has no path.
	Scope string `json:"scope"`
	// Below extends a path to all below it, but for secrets and what runs by
	// itself.
	Below bool `json:"below,omitempty"`

	// A command is granted by Executable and Prefix, or exactly: by the Digest
	// of all that decides what it does. Text is then only for show.
	Executable string   `json:"executable,omitempty"`
	Prefix     []string `json:"prefix,omitempty"`
	Text       string   `json:"text,omitempty"`
	Digest     string   `json:"digest,omitempty"`
}

func (r *Rules) granted(effect tool.Effect, rule tool.Rule) bool {
	if len(r.Grants) == 0 || !grantable(effect, rule) {
		return false
	}
	if effect.Kind == tool.RunCommand {
		return r.commandGranted(effect)
	}
	return slices.ContainsFunc(r.Grants, func(grant Grant) bool {
		if !grant.implies(effect.Kind) {
			return false
		}
		if !effect.NamesPath() {
			return grant.Scope == effect.Target || grant.Below && fspath.Within(grant.Scope, effect.Target)
		}
		return grant.reaches(effect.Target) && (!grant.Below || !r.needsOwnGrant(effect, rule))
	})
}

func grantable(effect tool.Effect, rule tool.Rule) bool {
	lacksCommand := effect.Kind == tool.RunCommand && effect.Command == nil
	return effect.Kind.Row().Grant != "" && rule != runsByItself && !lacksCommand
}

func (g Grant) implies(kind tool.EffectKind) bool {
	return g.Effect == kind || slices.Contains(g.Effect.Row().AlsoGrants, kind)
}

func (g Grant) reaches(path string) bool {
	return fspath.Same(g.Scope, path) || g.Below && fspath.Within(g.Scope, path)
}

// needsOwnGrant reports whether a folder's grant leaves a path out.
func (r *Rules) needsOwnGrant(effect tool.Effect, rule tool.Rule) bool {
	return rule == changeLinked || r.Paths().IsSecret(effect.Target)
}

func (r *Rules) commandGranted(effect tool.Effect) bool {
	exact := exactCommand(effect)
	if slices.ContainsFunc(r.Grants, func(grant Grant) bool { return grant.Digest == exact.Digest }) {
		return true
	}
	parts := effect.Command.Parts
	return len(parts) > 0 &&
		!slices.ContainsFunc(parts, func(part tool.CommandPart) bool { return !r.partGranted(effect.Target, part) })
}

func (r *Rules) partGranted(dir string, part tool.CommandPart) bool {
	// The whole prefix must agree: a grant of a bare "make" is not one of
	// "make install".
	return slices.ContainsFunc(r.Grants, func(grant Grant) bool {
		return grant.Effect == tool.RunCommand && grant.Executable != "" &&
			fspath.Same(grant.Executable, part.Executable) &&
			grant.reaches(dir) && slices.Equal(grant.Prefix, prefixOf(part))
	})
}

func prefixOf(part tool.CommandPart) []string { return part.Words[:min(part.Prefix, len(part.Words))] }

// Exactly is the grant of one effect and no more.
func Exactly(effect tool.Effect) Grant {
	if effect.Command != nil {
		return exactCommand(effect)
	}
	return Grant{Effect: effect.Kind, Scope: effect.Target}
}

// Key is the same for the same effect. It is stored.
func Key(effect tool.Effect) string {
	switch command := effect.Command; {
	case command == nil:
		return fmt.Sprintf("%s %q", effect.Kind, effect.Target)
	case command.Class != "":
		return fmt.Sprintf("%s %q %q", effect.Kind, effect.Target, command.Class)
	}
	return fmt.Sprintf("%s %s", effect.Kind, exactCommand(effect).Digest)
}

func exactCommand(effect tool.Effect) Grant {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q",
		fspath.Key(effect.Target), effect.Command.Text, effect.Command.Context))
	return Grant{
		Effect: tool.RunCommand,
		Scope:  effect.Target,
		Text:   effect.Command.Text,
		Digest: hex.EncodeToString(digest[:]),
	}
}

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
	case rule.Caution == tool.UndoableChange:
		grant.Scope, grant.Below = workspace, true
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
			list = append(slices.DeleteFunc(list, grant.subsumes), grant)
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

// Describe says what the grant lets a client do.
func (g Grant) Describe(client string) string {
	switch {
	case g.Digest != "":
		return fmt.Sprintf("%s may run exactly this in %s: %s", client, g.Scope, g.Text)
	case g.Effect == tool.RunCommand:
		return fmt.Sprintf("%s may run “%s …” (%s) in %s", client, strings.Join(g.Prefix, " "), g.Executable, g.Scope)
	case g.Below:
		return fmt.Sprintf("%s may %s %s", client, g.Effect.Row().GrantBelow, g.Scope)
	}
	return fmt.Sprintf("%s may %s %s", client, g.Effect.Row().Grant, g.Scope)
}
