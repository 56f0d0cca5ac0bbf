// Package jsvm runs one JavaScript or TypeScript script, in a process of its
// own that can reach nothing but its parent, by exchanging lines of JSON.
package jsvm

import (
	"encoding/json"

	"deskhand/server/fault"
)

// The limits that the process keeps to.
const (
	MaxMemory = 256 << 20
	// MaxMessage bounds one line that it writes, and so a call's arguments.
	MaxMessage = 4 << 20
	// MaxOutput bounds what a script prints and returns, together.
	MaxOutput = 1 << 20
)

// Script is the first line that the process reads. Each further one is the
// value of a call_tool.
type Script struct {
	Code       string          `json:"code"`
	TypeScript bool            `json:"typescript,omitempty"`
	Input      json.RawMessage `json:"input,omitempty"`
}

// Message is a line that the process writes. It has one member.
type Message struct {
	Call *Call   `json:"call,omitempty"`
	Log  *string `json:"log,omitempty"`
	End  *End    `json:"end,omitempty"`
}

// Call is a call_tool that waits for its value.
type Call struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// End is how a script ended.
type End struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *fault.Error    `json:"error,omitempty"`
	// Line is where it failed, if that is known.
	Line int `json:"line,omitempty"`
}

// OutOfMemory is the error of a script that passed MaxMemory.
func OutOfMemory() *fault.Error {
	return fault.Errorf(fault.TooLarge, "the script used more than %d MiB of memory", MaxMemory>>20).
		WithHint("Keep less at once, or work in several scripts.")
}
