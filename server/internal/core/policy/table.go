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

// row is a line of the policy table.
type row struct {
	permission control.Permission
	// byMode is the outcome in readonly, ask, auto and trust.
	byMode [4]Outcome
	// why completes "It …" for the pop-up.
	why string
}

var (
	always      = [4]Outcome{Allow, Allow, Allow, Allow}
	ifTrusted   = [4]Outcome{Ask, Ask, Ask, Allow}
	fromAuto    = [4]Outcome{Deny, Ask, Allow, Allow}
	riskyChange = [4]Outcome{Deny, Ask, Ask, Allow}
	neverAlone  = [4]Outcome{Deny, Ask, Ask, Ask}
)

// The rows for paths.
var (
	readInside      = row{control.Read, always, "reads a workspace"}
	readElsewhere   = row{control.Read, ifTrusted, "reads outside your workspaces"}
	readSecret      = row{control.Read, ifTrusted, "reads something that may hold secrets"}
	changeInside    = row{control.Write, fromAuto, "changes a workspace"}
	changeElsewhere = row{control.Write, riskyChange, "changes files outside your workspaces"}
	changeLinked    = row{control.Write, riskyChange, "changes a file that has other names (hard links), which may lie outside your workspaces"}
	deletes         = row{control.Destructive, riskyChange, "deletes files"}
	runsByItself    = row{control.Destructive, riskyChange, "changes a file that other programs run or obey by themselves"}
)

// rowsByKind holds the effects whose row does not depend on a path.
var rowsByKind = map[tool.EffectKind]row{
	tool.Inspect:        {control.Read, always, "reads system figures"},
	tool.ReadSecret:     readSecret,
	tool.See:            {control.Read, ifTrusted, "sees your screen, an app or a site"},
	tool.Manage:         changeInside,
	tool.WriteClipboard: {control.Write, riskyChange, "writes to your clipboard"},
	tool.UndoCommand:    {control.Destructive, riskyChange, "restores files that changed while a command ran, perhaps by your own hand"},
	tool.Irreversible:   {control.Destructive, riskyChange, "does something that cannot be undone"},
	tool.RunCommand:     {control.Destructive, riskyChange, "runs a command with your full rights"},
	tool.SendInput:      {control.Destructive, riskyChange, "sends input to another program"},
	tool.CallUpstream:   {control.Destructive, riskyChange, "calls a tool of another server, which may change whatever that server can"},
	tool.TerminalInput:  {control.Destructive, riskyChange, "sends input to a program that may run whatever it is given"},
	tool.Extend:         {control.Destructive, neverAlone, "makes a decision that is always yours"},
}

// outcome is Deny in a mode that the table does not know.
func (r row) outcome(mode control.Mode) Outcome {
	if i := slices.Index(control.Modes, mode); i >= 0 {
		return r.byMode[i]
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
