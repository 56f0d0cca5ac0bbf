// Package worker runs each command under a detached copy of this program,
// which keeps the command's output and exit code whatever becomes of
// Deskhand, and ends its processes when Deskhand goes unless it is a job.
package worker

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"deskhand/server/internal/host/process/proc"
)

// Task is a command for a worker.
type Task struct {
	Command proc.Command
	Timeout time.Duration // 0 is none
	Keep    bool          // go on without Deskhand
}

// request is what Deskhand sends. A worker of one version may meet a Deskhand
// of the next, so fields here and in State are only ever added.
type request struct {
	Dir    string // the command's own folder; a late request for an earlier command is dropped
	Start  *Task
	Keep   bool
	Cancel bool
	Input  string
}

// Cause says why a command did not end by itself.
type Cause string

// The causes.
const (
	NotStarted  Cause = "not_started"
	Cancelled   Cause = "cancelled"
	TimedOut    Cause = "timed_out"
	Interrupted Cause = "interrupted"
)

// State is all that a worker knows of its command.
type State struct {
	Started time.Time `json:"started,omitzero"` // recorded before the process is made
	Leader  proc.ID   `json:"leader,omitzero"`
	Kept    bool      `json:"kept,omitempty"`
	Output  int64     `json:"output,omitempty"` // bytes printed

	Ended    time.Time `json:"ended,omitzero"`
	ExitCode int       `json:"exit_code,omitempty"`
	Cause    Cause     `json:"cause,omitempty"`
	Detail   string    `json:"detail,omitempty"`
	// Lingering says that background processes outlive the command.
	Lingering bool `json:"lingering,omitempty"`
	// Free says that nothing is left, and the worker awaits another task.
	Free bool `json:"-"`
}

// OutputPath is the spool in a command's folder.
func OutputPath(dir string) string { return filepath.Join(dir, "output") }

// statePath is the file with one line for each state, so that a torn write spoils only that line.
func statePath(dir string) string { return filepath.Join(dir, "state.jsonl") }

// ReadState returns the last state that a worker recorded in dir, if any.
func ReadState(dir string) State {
	lines, _ := os.ReadFile(statePath(dir)) // without the file, the command never started
	var last State
	for line := range bytes.Lines(lines) {
		var state State
		if json.Unmarshal(line, &state) == nil {
			last = state
		}
	}
	return last
}
