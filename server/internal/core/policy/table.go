// Package policy decides whether an effect is allowed, denied or put to the
// user. It is pure: effects and rules in, a verdict out.
package policy

import (
	"slices"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

// Outcome is what becomes of an effect.
type Outcome int

// The outcomes, from the mildest.
const (
	Allow Outcome = iota
	Ask
	Deny
)

func (o Outcome) String() string { return [...]string{"allow", "ask", "deny"}[o] }

// outcomes gives, for each level of caution, the outcome in readonly, ask, auto and trust.
var outcomes = [...][4]Outcome{
	tool.Forbidden:      {Deny, Deny, Deny, Deny},
	tool.Harmless:       {Allow, Allow, Allow, Allow},
	tool.PrivateRead:    {Ask, Ask, Ask, Allow},
	tool.UndoableChange: {Deny, Ask, Allow, Allow},
	tool.RiskyChange:    {Deny, Ask, Ask, Allow},
	tool.UsersDecision:  {Deny, Ask, Ask, Ask},
}

// The rules for paths that are sensitive, or lie outside the workspaces. Every
// other effect follows the rule in the row of its kind.
var (
	readSecret    = tool.ReadSecret.Row().Rule
	readElsewhere = tool.Rule{
		Permission: control.Read,
		Caution:    tool.PrivateRead,
		Why:        "reads outside your workspaces",
	}
	changeElsewhere = tool.Rule{
		Permission: control.Write,
		Caution:    tool.RiskyChange,
		Why:        "changes files outside your workspaces",
	}
	changeLinked = tool.Rule{
		Permission: control.Write,
		Caution:    tool.RiskyChange,
		Why:        "changes a file that has other names (hard links), which may lie outside your workspaces",
	}
	runsByItself = tool.Rule{
		Permission: control.Destructive,
		Caution:    tool.RiskyChange,
		Why:        "changes a file that other programs run or obey by themselves",
	}
)

// outcomeOf is Deny in a mode that the table does not know.
func outcomeOf(rule tool.Rule, mode control.Mode) Outcome {
	if i := slices.Index(control.Modes, mode); i >= 0 {
		return outcomes[rule.Caution][i]
	}
	return Deny
}

// Rank orders permissions, from 0 for control.Read.
func Rank(permission control.Permission) int { return slices.Index(control.Permissions, permission) }

// Stricter returns the mode that allows less. An empty limit is none.
func Stricter(mode, limit control.Mode) control.Mode {
	if limit != "" && slices.Index(control.Modes, limit) < slices.Index(control.Modes, mode) {
		return limit
	}
	return mode
}
