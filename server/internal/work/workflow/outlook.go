package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
)

// plannedCall is a call that a workflow may come to make.
type plannedCall struct {
	slot slot
	Call
	// undone says that it may also be undone.
	undone bool
}

// remainingCalls lists the calls that have yet to succeed.
func (w *workflow) remainingCalls() (calls []plannedCall) {
	rollsBack := w.Definition.OnFailure == rollBackOnError
	for i := range w.Definition.Steps {
		step := &w.Definition.Steps[i]
		for _, p := range step.parts() {
			completed := w.latest[p.slot].is(control.WorkflowCompleted)
			if *p.tool == "" || completed || p.slot.Undo && !rollsBack {
				continue
			}
			undone := rollsBack && step.Compensate == nil && p.slot == slot{Step: step.Name}
			calls = append(calls, plannedCall{slot: p.slot, Call: Call{*p.tool, *p.args}, undone: undone})
		}
	}
	return calls
}

// Outlook is what a workflow would do if it ran now.
type Outlook struct {
	calls []forecastCall
}

type forecastCall struct {
	plannedCall
	tool.Forecast
	// unresolved says that its arguments are not known yet, so that it has no forecast.
	unresolved bool
}

// Foresee plans each call of a definition, and changes nothing.
func (s *Service) Foresee(ctx context.Context, subcall tool.Subcall, d Definition) Outlook {
	w := workflow{
		header: header{Workflow: control.Workflow{Client: subcall.Client, Name: d.Name}},
		body:   &body{Definition: d, Ceiling: subcall.Ceiling, Barred: subcall.Barred},
	}
	return s.foresee(ctx, w.subcall(), w.remainingCalls())
}

func (s *Service) foresee(ctx context.Context, subcall tool.Subcall, calls []plannedCall) (o Outlook) {
	for _, call := range calls {
		f := forecastCall{plannedCall: call, unresolved: hasReference(call.Args)}
		subcall.Tool, subcall.Args = call.Tool, call.Args
		if !f.unresolved {
			f.Forecast = s.Gate.Foresee(ctx, subcall, call.undone)
		}
		o.calls = append(o.calls, f)
	}
	return o
}

// Refusal is that of the first call that would be denied.
func (o Outlook) Refusal() error {
	for _, f := range o.calls {
		if f.Refusal != nil {
			refusal := *f.Refusal
			refusal.Message = f.slot.String() + " would be refused: " + refusal.Message
			return &refusal
		}
	}
	return nil
}

// approvedWithList reports whether an effect is allowed with the list. A decision that is
// always the user's gets a pop-up of its own.
func approvedWithList(effect tool.Foreseen) bool {
	return effect.Asks && effect.Kind.Row().Caution != tool.UsersDecision
}

// Approved is what the user allows by allowing Question. It is empty if nothing needs asking.
func (o Outlook) Approved() Approved {
	approved := Approved{}
	for _, f := range o.calls {
		for _, effect := range f.Effects {
			if !approvedWithList(effect) {
				continue
			}
			approved[f.slot.key()] = append(approved[f.slot.key()], policy.Key(effect.Effect))
			if f.undone {
				undo := slot{Step: f.slot.Step, Undo: true}
				approved[undo.key()] = approved[f.slot.key()]
			}
		}
	}
	return approved
}

func describe(effect tool.Effect) string {
	if command := effect.Command; command != nil {
		return fmt.Sprintf("run %s in %s", cmp.Or(command.Class, fmt.Sprintf("%.500q", command.Text)), effect.Target)
	}
	return effect.Kind.Row().Verb + " " + effect.Target
}

// Question is the one pop-up that lists it all.
func (o Outlook) Question(summary string) control.Approval {
	order := []control.Reversibility{control.NoChange, control.Undoable, control.PartlyUndone, control.Irreversible}
	q := control.Approval{Summary: summary, Reversibility: control.NoChange, UndoNote: "Nothing is changed."}
	var commands, diffs []string
	for _, f := range o.calls {
		for _, reason := range f.Reasons {
			if !slices.Contains(q.Reasons, reason) && len(q.Reasons) < 8 {
				q.Reasons = append(q.Reasons, reason)
			}
		}
		if slices.Index(order, f.Reversibility) > slices.Index(order, q.Reversibility) {
			q.Reversibility, q.UndoNote = f.Reversibility, f.UndoNote
			if f.Reversibility != control.Undoable {
				q.UndoNote = control.Capital(f.slot.String()) + ": " + f.UndoNote
			}
		}
		q.Preview.Steps = append(q.Preview.Steps, f.lines()...)
		if f.Preview.Command != "" {
			commands = append(commands,
				fmt.Sprintf("# %s, in %s\n%s", control.Capital(f.slot.String()), f.Preview.Dir, f.Preview.Command))
		}
		if f.Preview.Diff != "" {
			diffs = append(diffs, strings.TrimSuffix(f.Preview.Diff, "\n")+"\n")
		}
	}
	open := slices.IndexFunc(o.calls, func(f forecastCall) bool { return f.unresolved })
	if open >= 0 && slices.Index(order, q.Reversibility) < slices.Index(order, control.PartlyUndone) {
		q.Reversibility = control.PartlyUndone
		q.UndoNote = control.Capital(o.calls[open].slot.String()) + ": Whether it changes anything is not known yet."
	}
	q.Preview.Command = strings.Join(commands, "\n\n")
	q.Preview.Diff = strings.Join(diffs, "")
	q.Preview.Notes = []string{
		"You allow the steps as they are listed. Anything else stops the workflow until you answer again.",
	}
	return q
}

// lines are a call's entry in the pop-up's list.
func (f forecastCall) lines() []string {
	lines := []string{fmt.Sprintf("%s: %s", control.Capital(f.slot.String()), f.Tool)}
	add := func(text string) {
		for line := range strings.Lines(text) {
			lines = append(lines, "    "+strings.TrimSuffix(line, "\n"))
		}
	}
	if f.unresolved || f.Problem != nil {
		add("with " + string(f.Args))
	} else {
		add(f.Summary)
	}
	if f.unresolved {
		add("It uses a value that is not known yet, so it asks when it runs, if it must.")
	}
	for _, effect := range f.Effects {
		switch {
		case effect.Asks && !approvedWithList(effect):
			add("It asks by itself when it runs.")
		case effect.Asks && (effect.Command == nil || effect.Command.Class != "" || f.Problem != nil):
			// Any other command is in the summary already.
			add("may " + describe(effect.Effect))
		}
	}
	for _, text := range slices.Concat(f.Preview.Notes, f.Preview.Files) {
		if f.Problem == nil && !strings.EqualFold(text, f.Summary) {
			add(text)
		}
	}
	return lines
}

// Prospect is what a client is told of a call beforehand.
type Prospect struct {
	Step string `json:"step"`
	Role string `json:"role,omitempty"`
	Tool string `json:"tool"`
	// Decision is allow, ask or deny; or unknown, if it needs another step's result.
	Decision string   `json:"decision"`
	Summary  string   `json:"summary,omitempty"`
	Effects  []string `json:"effects,omitempty"`
	Reasons  []string `json:"reasons,omitempty"`
	// Problem is why it would fail if it ran now. An earlier step may mend that.
	Problem string `json:"problem,omitempty"`
}

// Prospects leave out what the client may not see unasked.
func (o Outlook) Prospects() (prospects []Prospect) {
	const shownEffects = 20
	for _, f := range o.calls {
		p := Prospect{
			Step:     f.slot.Step,
			Role:     f.slot.role(),
			Tool:     f.Tool,
			Decision: policy.Allow.String(),
			Reasons:  f.Reasons,
		}
		switch {
		case f.unresolved:
			p.Decision = "unknown"
		case f.Refusal != nil:
			p.Decision = policy.Deny.String()
			p.Reasons = []string{f.Refusal.Message}
		case len(f.Reasons) > 0:
			p.Decision = policy.Ask.String()
		}
		if !f.Private {
			for _, effect := range f.Effects {
				if effect.Kind != tool.Inspect {
					p.Effects = append(p.Effects, describe(effect.Effect))
				}
			}
			if more := len(p.Effects) - shownEffects; more > 0 {
				p.Effects = append(p.Effects[:shownEffects], fmt.Sprintf("and %d more", more))
			}
			p.Summary = f.Summary
			if f.Problem != nil {
				p.Summary, p.Problem = "", f.Problem.Message
			}
		}
		prospects = append(prospects, p)
	}
	return prospects
}
