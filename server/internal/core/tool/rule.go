package tool

import "deskhand/server/control"

// Rule is how the policy treats an effect.
type Rule struct {
	// Permission is what the client's token needs.
	Permission control.Permission
	Caution    Caution
	// Why completes "It …" in the pop-up. For a Forbidden effect it follows the target.
	Why string
}

// Caution says in which modes an effect is allowed, asks, or is denied.
type Caution int

// The levels of caution.
const (
	// Forbidden is denied in every mode, to the user too.
	Forbidden Caution = iota
	// Harmless is allowed in every mode.
	Harmless
	// PrivateRead asks, except in trust mode.
	PrivateRead
	// UndoableChange is denied in readonly mode, and asks only in ask mode.
	UndoableChange
	// RiskyChange is denied in readonly mode, and asks except in trust mode.
	RiskyChange
	// UsersDecision is denied in readonly mode, and asks in all the others.
	UsersDecision
)
