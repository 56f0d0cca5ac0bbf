package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fschange"
	"deskhand/server/internal/run/shells"
	"deskhand/server/internal/run/shells/known"
	"deskhand/server/internal/run/shells/script"
	"deskhand/server/internal/run/shells/survey"
)

// surveyTime is how long the files that a command reaches are looked at, before it asks instead.
const surveyTime = 10 * time.Second

// planOutside gives the effects of a command that runs in no sandbox. run is what exactly gave.
func planOutside(ctx context.Context, call tool.Call, d *draft, t typed, run tool.Effect) error {
	found, err := surveyUnlessSettled(ctx, call, t, run)
	doubt, inDoubt := errors.AsType[*survey.DoubtError](err)
	if err != nil && !inDoubt {
		return err
	}
	run.Command.Parts = found.Parts
	d.plan.Pin = found.Pin
	if !inDoubt && len(found.Parts) == 0 {
		run.Kind = tool.RunUnderstood
	} else {
		warn(d, t.roughCommands())
	}
	if inDoubt {
		found.Note = doubt.Reason
	}
	if found.Note != "" {
		d.note(found.Note)
		d.plan.ForUserOnly = true
	}
	d.plan.Effects = append([]tool.Effect{run}, found.Effects...)
	if _, asked := call.Pinned(); !asked {
		d.recheck = func(ctx context.Context) error { return recheck(ctx, call, d, t, run) }
	}
	return addGuards(d, t, found.Guards)
}

var errChanged = fault.Errorf(fault.StaleFile, "what the command would read or run has changed since it was judged").
	WithHint("Run it again, in a call of its own.")

// recheck judges a command that nobody was shown once more. Earlier calls of a batch, or the edits that it
// is to check, have been made since.
func recheck(ctx context.Context, call tool.Call, d *draft, t typed, planned tool.Effect) error {
	run := exactly(call, t)
	if planned.Kind == tool.RunCommand && len(planned.Command.Parts) == 0 {
		if run.Command.Scripts != planned.Command.Scripts && call.WouldAsk(run) {
			return errChanged
		}
		return nil
	}
	found, err := surveyOf(ctx, call, t)
	isNew := func(effect tool.Effect) bool {
		return !slices.Contains(d.plan.Effects, effect) && (call.WouldAsk(effect) || call.WouldDeny(effect))
	}
	hasSameParts := reflect.DeepEqual(found.Parts, planned.Command.Parts)
	if err != nil || !hasSameParts || slices.ContainsFunc(found.Effects, isNew) {
		return cmp.Or[error](ctx.Err(), errChanged)
	}
	return addGuards(d, t, found.Guards)
}

// exactly is the effect of running a command outside, as a stored workflow or a grant of its text names it.
func exactly(call tool.Call, t typed) tool.Effect {
	command := &tool.Command{
		Text:    t.run.Text,
		Context: t.runner + t.run.Program,
		Scripts: survey.Scripts(t.place.Dir, t.roughCommands()),
	}
	if len(t.given) > 0 || t.Stdin != "" { // hashed, because a grant is stored and these may be secret
		command.Context += " " + fschange.Hash(fmt.Appendf(nil, "%q %q", t.given, t.Stdin))
	}
	if start, err := namedDir(call, t.Spec); err == nil && start != t.place.Dir {
		command.Start = start
	}
	return tool.Effect{Kind: tool.RunCommand, Target: t.place.Dir, Folder: true, Command: command}
}

// surveyUnlessSettled leaves a command as it is if the mode, a grant of its text or an approval given
// beforehand settles it. One that has been put to the user is planned as it was then.
func surveyUnlessSettled(ctx context.Context, call tool.Call, t typed, exact tool.Effect) (survey.Findings, error) {
	_, asked := call.Pinned()
	if !asked && !call.WouldAsk(exact) || !known.PlainVariables(t.given) {
		return survey.Findings{}, new(survey.DoubtError)
	}
	return surveyOf(ctx, call, t)
}

func surveyOf(ctx context.Context, call tool.Call, t typed) (survey.Findings, error) {
	command := survey.Command{Language: t.run.Language, Dir: t.place.Dir, Env: t.place.Env, HasInput: t.Stdin != ""}
	if t.Executable == "" {
		command.Script = script.Parse(t.run.Language, t.Script)
		command.Shell = t.run.Program
	} else {
		command.Script = script.OfArguments(t.arguments())
	}
	ctx, cancel := context.WithTimeout(ctx, surveyTime)
	defer cancel()
	return survey.Of(ctx, call, command)
}

func (t typed) arguments() []string { return append([]string{t.Executable}, t.Args...) }

func (t typed) roughCommands() [][]string {
	if t.Executable == "" {
		return script.Rough(t.Script)
	}
	return script.Rough(shells.Display(t.arguments()))
}

func warn(d *draft, commands [][]string) {
	for _, warning := range known.Warnings(commands) {
		d.note(warning)
	}
	d.note("It runs in no sandbox, with all your rights: it can read, change and send whatever you can.")
	if known.RunsProjectCode(commands) {
		d.note("It runs the project's own code or scripts, which the agent can edit.")
	}
}

// addGuards makes the command run with the arguments that keep it to what was judged.
func addGuards(d *draft, t typed, guards []script.Insertion) (err error) {
	if len(guards) == 0 {
		return nil
	}
	var guarded shells.Invocation
	if t.Executable == "" {
		guarded, err = t.place.Script(t.Shell, script.Insert(t.run.Language, t.Script, guards))
	} else {
		guarded, err = t.place.Program(t.Executable, script.InsertArguments(t.arguments(), guards)[1:])
	}
	d.request.Command.Args = guarded.Command.Args
	d.request.Command.Line = guarded.Command.Line
	return err
}
