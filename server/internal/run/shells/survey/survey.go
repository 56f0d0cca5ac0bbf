// Package survey finds out what a command would do if it ran in no sandbox. Each of its steps either is
// understood, and judged as its reads are, or is a build that needs a grant. Anything else is in doubt.
package survey

import (
	"context"
	"slices"
	"strings"

	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/run/shells/known"
	"deskhand/server/internal/run/shells/script"
)

// Command is what is surveyed.
type Command struct {
	Language script.Language
	Script   script.Script
	// Shell is the path of the shell, if there is one.
	Shell string
	Dir   string
	Env   proc.Env
	// HasInput says that the client gives it standard input.
	HasInput bool
}

// Findings are what a command needs.
type Findings struct {
	// Parts need a grant. A command without any is understood.
	Parts []tool.CommandPart
	// Effects are on the paths that it names, and on the secrets that it reaches.
	Effects []tool.Effect
	// Guards must be added to the command, for it to do no more than was judged.
	Guards []script.Insertion
	// Note is for the user only, as a DoubtError's Reason is.
	Note string
	// Pin is for the plan.
	Pin string
}

// DoubtError says that a command can be allowed only as its exact text.
type DoubtError struct {
	// Reason is for the user only, since it may name what the client cannot list. It is empty if the command
	// is merely not known.
	Reason string
}

func (d *DoubtError) Error() string {
	return strings.TrimSpace("the command is not understood. " + d.Reason)
}

var errUnknown error = &DoubtError{}

// Of surveys a command. Its error is a *DoubtError, or else the call's refusal.
func Of(ctx context.Context, call tool.Call, command Command) (Findings, error) {
	r := newRecogniser(call, command)
	if err := r.recogniseAll(); err != nil {
		return Findings{}, err
	}
	j := newJudge(call, command.Env)
	for _, step := range r.steps {
		if err := j.step(ctx, step); err != nil {
			return Findings{}, err
		}
	}
	return j.findings(), nil
}

// step is a command that has been recognised: a build if it has a part, and otherwise a read.
type step struct {
	known.Reading
	at folder
	// program is its path, unless the shell has it built in, and nameEnd the End of its first word.
	program string
	nameEnd int
	part    *tool.CommandPart
	stages  []string
}

func (s step) reads() bool { return s.part == nil && (s.Git != nil || len(s.Paths) > 0) }

// waitsBeforeReading reports whether the agent would have time to swap what has been judged.
func waitsBeforeReading(steps []step) bool {
	first := slices.IndexFunc(steps, func(s step) bool { return s.Waits })
	return first >= 0 && slices.ContainsFunc(steps[first:], step.reads)
}
