// Package fault is the error that agents and operators see: a code, the cause,
// and the next step.
package fault

import (
	"errors"
	"fmt"
)

// Code names a kind of failure, to agents and operators alike.
type Code string

// The codes of a failed call.
const (
	InvalidArgument Code = "invalid_argument"
	NotFound        Code = "not_found"
	AlreadyExists   Code = "already_exists"
	Denied          Code = "denied"
	ApprovalPending Code = "approval_pending"
	StaleFile       Code = "stale_file"
	NoMatch         Code = "no_match"
	Ambiguous       Code = "ambiguous"
	TooLarge        Code = "too_large"
	Timeout         Code = "timeout"
	Cancelled       Code = "cancelled"
	Busy            Code = "busy"
	Unavailable     Code = "unavailable"
	Conflict        Code = "conflict"
	Uncertain       Code = "uncertain"
	Internal        Code = "internal"
	// CommandFailed is a program's own refusal, such as an exit code other than 0.
	CommandFailed Code = "command_failed"
	// CheckFailed is a check of a workflow's that does not hold.
	CheckFailed Code = "check_failed"
)

// The codes of a failed start. Each has its own exit code.
const (
	PortInUse   Code = "port_in_use"
	StateLocked Code = "state_locked"
	BadConfig   Code = "bad_config"
)

// Error is a failure whose message names the cause and whose hint names the
// next step.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Errorf makes an Error.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Message }

// CodeOf returns the code of the Error in err's chain, or "".
func CodeOf(err error) Code {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return ""
}
