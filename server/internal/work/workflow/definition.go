// Package workflow runs durable graphs of tool calls. Every call is a subcall
// through the gate, and is recorded before it is made, so that after a crash
// the journal shows what became of it.
package workflow

import (
	"deskhand/server/internal/core/tool"
)

// The limits of a definition.
const (
	maxSteps        = 200
	maxChecks       = 10
	maxName         = 80
	maxDefinition   = 8 << 20
	defaultParallel = 4
	rollBackOnError = "rollback"
)

// Definition is a workflow as a client writes it. It is stored as JSON.
type Definition struct {
	Name        string `json:"name"`
	Steps       []Step `json:"steps"`
	MaxParallel int    `json:"max_parallel,omitempty" min:"1" max:"16" desc:"Default 4."`
	OnFailure   string `json:"on_failure,omitempty" enum:"stop,rollback" desc:"Default stop."`
}

// Call names a tool and its arguments.
type Call struct {
	Tool string      `json:"tool"`
	Args tool.Object `json:"args,omitempty" desc:"A value that is exactly {{steps.NAME.data.FIELD}} or {{parameters.NAME}} takes that value."`
}

// Step is one call of a workflow.
type Step struct {
	Name string `json:"name"`
	Call
	Needs      []string `json:"needs,omitempty" desc:"The steps that it waits for. Default: the one before. [] is none."`
	TimeoutSec int      `json:"timeout_sec,omitempty" min:"1" max:"86400"`
	MaxRetries int      `json:"max_retries,omitempty" min:"0" max:"10" desc:"Only a call that changed nothing is retried."`
	Verify     []Check  `json:"verify,omitempty" desc:"Checks that must hold once it has run."`
	Compensate *Call    `json:"compensate,omitempty" desc:"What a rollback calls in place of undo."`
	Background bool     `json:"background,omitempty" desc:"Go on without waiting for its job, as for a server."`
}

// Check is a call that must succeed, with what its reply must hold.
type Check struct {
	Tool      string      `json:"tool,omitempty" desc:"Default: the step's own reply is checked."`
	Args      tool.Object `json:"args,omitempty"`
	Field     string      `json:"field,omitempty" desc:"A member of the reply's data, such as items.0.name."`
	Equals    string      `json:"equals,omitempty" desc:"What field must be, as text. Without it, field must not be empty, false or 0."`
	Contains  string      `json:"contains,omitempty" desc:"Text that field, or else the reply's text, must hold."`
	FailsWith string      `json:"fails_with,omitempty" desc:"The call must fail, with this error code."`
	Message   string      `json:"message,omitempty" desc:"What it means if the check does not hold."`
}

// Source names a definition, or a built-in one.
type Source struct {
	Definition *Definition `json:"definition,omitempty"`
	Builtin    string      `json:"builtin,omitempty" enum:"implement_and_verify,safe_git_commit,prepare_release"`
	Parameters tool.Object `json:"parameters,omitempty" desc:"implement_and_verify: path, patch, command?. safe_git_commit: path, message, paths?, command?. prepare_release: path, version, version_file, tag?, command?. command replaces the project's own tests and checks."`
}

// part is one call that a step may make.
type part struct {
	slot slot
	// call points into the step. It has no Tool for a check of the step's own reply.
	tool *string
	args *tool.Object
}

// parts are the step's own call, its checks and its compensation.
func (s *Step) parts() []part {
	parts := []part{{slot{Step: s.Name}, &s.Tool, &s.Args}}
	for i := range s.Verify {
		parts = append(parts, part{slot{Step: s.Name, Check: i + 1}, &s.Verify[i].Tool, &s.Verify[i].Args})
	}
	if s.Compensate != nil {
		parts = append(parts, part{slot{Step: s.Name, Undo: true}, &s.Compensate.Tool, &s.Compensate.Args})
	}
	return parts
}

func (d *Definition) step(name string) *Step {
	for i := range d.Steps {
		if d.Steps[i].Name == name {
			return &d.Steps[i]
		}
	}
	return nil
}
