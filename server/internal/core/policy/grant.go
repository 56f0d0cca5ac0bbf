package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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
	// Scripts is a hash of the script files that the command ran when it was granted.
	Scripts string `json:"scripts,omitempty"`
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
	isExact := func(grant Grant) bool { return grant.Digest == exact.Digest && grant.Scripts == exact.Scripts }
	if slices.ContainsFunc(r.Grants, isExact) {
		return true
	}
	parts := effect.Command.Parts
	for _, part := range parts {
		if !r.partGranted(effect.Target, part) {
			return false
		}
	}
	return len(parts) > 0
}

func (r *Rules) partGranted(dir string, part tool.CommandPart) bool {
	// The whole prefix must agree: a grant of a bare "make" is not one of
	// "make install".
	return slices.ContainsFunc(r.Grants, func(grant Grant) bool {
		return grant.Effect == tool.RunCommand && grant.Executable != "" &&
			fspath.Same(grant.Executable, part.Executable) &&
			(grant.Scripts == "" || grant.Scripts == part.Script) &&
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

// Key identifies an effect. Keys are stored, so their format must not change.
func Key(effect tool.Effect) string {
	command := effect.Command
	switch {
	case command == nil:
		return fmt.Sprintf("%s %q", effect.Kind, effect.Target)
	case command.Class != "":
		return fmt.Sprintf("%s %q %q", effect.Kind, effect.Target, command.Class)
	}
	return fmt.Sprintf("%s %s", effect.Kind, exactCommand(effect).Digest)
}

func exactCommand(effect tool.Effect) Grant {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q",
		fspath.Key(cmp.Or(effect.Command.Start, effect.Target)), effect.Command.Text, effect.Command.Context))
	return Grant{
		Effect:  tool.RunCommand,
		Scope:   effect.Target,
		Text:    effect.Command.Text,
		Digest:  hex.EncodeToString(digest[:]),
		Scripts: effect.Command.Scripts,
	}
}

// Describe says what the grant lets a client do.
func (g Grant) Describe(client string) string {
	where := g.Scope
	if g.Scripts != "" {
		where += ", until the script changes"
	}
	switch {
	case g.Digest != "":
		return fmt.Sprintf("%s may run exactly this in %s: %s", client, where, g.Text)
	case g.Effect == tool.RunCommand:
		prefix := strings.Join(g.Prefix, " ")
		return fmt.Sprintf("%s may run “%s …” (%s) in %s", client, prefix, g.Executable, where)
	case g.Below:
		return fmt.Sprintf("%s may %s %s", client, g.Effect.Row().GrantBelow, g.Scope)
	}
	return fmt.Sprintf("%s may %s %s", client, g.Effect.Row().Grant, g.Scope)
}
