package policy

import (
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
)

// Decider is who or what settled a call. The activity record stores it.
type Decider string

// The deciders.
const (
	ByRule    Decider = "rule"
	ByToken   Decider = "token"
	ByMode    Decider = "mode"
	ByGrant   Decider = "grant"
	ByUser    Decider = "user"
	ByTimeout Decider = "timeout"
)

// Rules is all that a verdict depends on. Its paths are resolved.
type Rules struct {
	Client tool.Client
	// Ceiling is the highest permission that the call may need. Empty is none.
	Ceiling control.Permission
	// CeilingOf names what has set it, if no call_tool_* has.
	CeilingOf string
	Grants    []Grant
	// Approved are the effects, each by its Key, that the user has allowed
	// beforehand for this one call.
	Approved []string
	// Own are Deskhand's own files and folders.
	Own []string
	// Denied are the user's deny rules.
	Denied []DenyRule
	// UserHome is too wide for a grant or a workspace, as is all above it.
	UserHome string
	// Inspector is ByName if it is nil.
	Inspector Inspector
}

// Paths tells what kind of file a path is.
func (r *Rules) Paths() Inspector {
	if r.Inspector == nil {
		return ByName{}
	}
	return r.Inspector
}

// Verdict is the answer for one effect.
type Verdict struct {
	Outcome Outcome
	By      Decider
	// Refusal says why it is denied.
	Refusal *fault.Error
	row     row
}

// Judge goes through Deskhand's own things and the deny rules, the token, the
// mode's denials, grants, and last the mode.
func (r *Rules) Judge(effect tool.Effect) Verdict {
	row, known := r.rowOf(effect)
	verdict := Verdict{Outcome: Deny, By: ByRule, row: row}
	if verdict.Refusal = r.forbidden(effect, known); verdict.Refusal != nil {
		return verdict
	}
	if r.Client.User {
		return Verdict{Outcome: Allow, By: ByUser, row: row}
	}
	if verdict.Refusal = r.beyondToken(effect, row); verdict.Refusal != nil {
		verdict.By = ByToken
		return verdict
	}
	verdict.Outcome, verdict.By = row.outcome(r.Client.Mode), ByMode
	switch {
	case verdict.Outcome == Deny:
		verdict.Refusal = denied("Deskhand is in %s mode, and this call %s", r.Client.Mode, forAgent(row.why)).
			WithHint("Only the user can change the mode.")
	case verdict.Outcome == Ask && r.granted(effect, row):
		verdict.Outcome, verdict.By = Allow, ByGrant
	case verdict.Outcome == Ask && len(r.Approved) > 0 && slices.Contains(r.Approved, Key(effect)):
		verdict.Outcome, verdict.By = Allow, ByUser
	}
	return verdict
}

func (r *Rules) rowOf(effect tool.Effect) (row, bool) {
	if !onPath(effect) {
		row, known := rowsByKind[effect.Kind]
		return row, known
	}
	inside := r.workspaceOf(effect.Target).Path != ""
	switch reads := effect.Kind == tool.ReadPath; {
	case reads && r.Paths().IsSecret(effect.Target):
		return readSecret, true
	case reads && inside:
		return readInside, true
	case reads:
		return readElsewhere, true
	case r.Paths().RunsByItself(effect.Target):
		return runsByItself, true
	case effect.Kind == tool.DeletePath:
		return deletes, true
	case effect.HardLinked:
		return changeLinked, true
	case inside:
		return changeInside, true
	}
	return changeElsewhere, true
}

func (r *Rules) forbidden(effect tool.Effect, known bool) *fault.Error {
	if !known || namesPath(effect) && withinAny(r.Own, effect.Target) {
		return denied("%s is Deskhand's own, which no tool may touch", effect.Target)
	}
	if !namesPath(effect) || r.Client.User {
		return nil
	}
	for _, rule := range r.Denied {
		if rule.Matches(effect.Target) || rule.MatchesIn(r.Client.Workspaces, effect.Target) {
			return denied("the user's rule %q denies %s", rule.Pattern, effect.Target)
		}
	}
	if onPath(effect) && effect.Kind != tool.ReadPath {
		if workspace := r.workspaceOf(effect.Target); workspace.ReadOnly {
			return denied("the workspace %s is read-only", workspace.Path)
		}
	}
	return nil
}

func (r *Rules) beyondToken(effect tool.Effect, row row) *fault.Error {
	switch {
	case !slices.Contains(r.Client.Permissions, row.permission):
		return denied("the token of %s lacks the %s permission, and this call %s", r.Client.Name, row.permission, forAgent(row.why))
	case len(r.Client.Bounds) > 0 && namesPath(effect) && !withinAny(r.Client.Bounds, effect.Target):
		return denied("%s is outside the folders that the token of %s may use", effect.Target, r.Client.Name).
			WithHint("Stay within %q.", r.Client.Bounds)
	case r.Ceiling != "" && Rank(row.permission) > Rank(r.Ceiling):
		if r.CeilingOf != "" {
			return denied("%s cannot make a call that %s", r.CeilingOf, forAgent(row.why))
		}
		return denied("call_tool_%s cannot make a call that %s", r.Ceiling, forAgent(row.why)).
			WithHint("Use call_tool_%s.", row.permission)
	}
	return nil
}

func (r *Rules) workspaceOf(path string) control.Workspace {
	return tool.WorkspaceOf(r.Client.Workspaces, path)
}

func onPath(effect tool.Effect) bool {
	return effect.Kind == tool.ReadPath || effect.Kind == tool.ChangePath || effect.Kind == tool.DeletePath || effect.Kind == tool.Manage && effect.Folder
}

func namesPath(effect tool.Effect) bool {
	return onPath(effect) || effect.Kind == tool.RunCommand || effect.Kind == tool.UndoCommand
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return fspath.Within(dir, path) })
}

var toAgent = strings.NewReplacer("yours", "the user's", "your", "the user's")

// forAgent rewords a row's reason, which speaks to the user.
func forAgent(why string) string { return toAgent.Replace(why) }

func denied(format string, args ...any) *fault.Error {
	return fault.Errorf(fault.Denied, format, args...)
}

// Changes reports whether an effect does more than read.
func Changes(effect tool.Effect) bool {
	return effect.Kind != tool.ReadPath && rowsByKind[effect.Kind].permission != control.Read
}
