//go:build !headless

// Package wording holds the texts that the menu, the pop-ups and the window share.
package wording

import (
	"errors"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// Driving says which client is sending input.
func Driving(input control.Input) string { return input.Driver + " is using the mouse and keyboard" }

// Hint is an error's advice, or "".
func Hint(err error) string {
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return failure.Hint
	}
	return ""
}

// Mode describes a mode: by name, in a few words for the menu, and in full.
type Mode struct{ Name, Meaning, Detail string }

// Modes describes each mode.
var Modes = map[control.Mode]Mode{
	control.ModeReadonly: {
		Name:    "Read only",
		Meaning: "agents change nothing",
		Detail:  "Agents read your workspaces, and can change and run nothing.",
	},
	control.ModeAsk: {
		Name:    "Ask",
		Meaning: "every change asks",
		Detail:  "Agents read your workspaces. Every change and every command asks first.",
	},
	control.ModeAuto: {
		Name:    "Auto",
		Meaning: "edits in workspaces run, the rest asks",
		Detail:  "Edits in workspaces run, as do commands that are sandboxed or only read. All else asks first.",
	},
	control.ModeTrust: {
		Name:    "Trust",
		Meaning: "almost nothing asks",
		Detail:  "Agents run commands and change any file unasked, with all your rights.",
	},
}

// ListOf is a list that holds only text, or an empty list if text is empty.
func ListOf(text string) []string {
	if text == "" {
		return nil
	}
	return []string{text}
}
