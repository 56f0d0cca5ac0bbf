//go:build !headless

package tray

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// shownEnded is how many runs that are over the page lists.
const shownEnded = 8

// run is a workflow or a coding agent's loop, as its row shows it.
type run struct {
	id, title, detail, state string
	done, total              int
	began                    time.Time
	loop, over               bool
	// moving says that it goes on by itself.
	moving bool
}

func newAutomation(u *ui) *page {
	runs := container.NewStack()
	rules := container.NewStack()
	healing := container.NewStack()
	return &page{
		subtitle: "Work that goes on by itself, with the rights of the client that started it.",
		content: sheet(
			section("Workflows and coding loops", "", runs),
			section("Rules", "", rules),
			section("Self-healing", "", healing)),
		events: []control.Event{control.EventWorkflows, control.EventLoops, control.EventStatus},
		refresh: all(
			follow(u.link, u.fetchRuns, showing(runs, u.drawRuns)),
			watch(u.link, (*control.Client).Rules, showing(rules, u.drawAutomationRules)),
			watch(u.link, (*control.Client).Settings, showing(healing, u.drawHealing))),
	}
}

// fetchRuns gives all that are not over, then the latest that are.
func (u *ui) fetchRuns(ctx context.Context) ([]run, error) {
	workflows, err := u.client.Workflows(ctx)
	loops, loopsErr := u.client.Loops(ctx)
	var open, ended []run
	add := func(r run) {
		if r.over {
			ended = append(ended, r)
		} else {
			open = append(open, r)
		}
	}
	for _, w := range workflows {
		add(run{
			id:     w.ID,
			title:  w.Name,
			state:  string(w.State),
			done:   w.StepsDone,
			total:  w.StepsTotal,
			began:  w.CreatedAt,
			over:   w.Over(),
			moving: w.Active(),
			detail: dotted(w.Client, minute(w.CreatedAt),
				fmt.Sprintf("%d of %s", w.StepsDone, look.Count(w.StepsTotal, "step")), sentence(w.Detail)),
		})
	}
	for _, l := range loops {
		add(run{
			id:     l.ID,
			title:  "Coding loop in " + l.ProjectDir,
			state:  string(l.State),
			done:   l.ItemsDone,
			total:  l.ItemsTotal,
			began:  l.StartedAt,
			loop:   true,
			over:   !l.State.Active(),
			moving: l.State.Active(),
			detail: dotted(l.Client, minute(l.StartedAt),
				fmt.Sprintf("%d of %s", l.ItemsDone, look.Count(l.ItemsTotal, "item")),
				fmt.Sprintf("iteration %d of %d", l.Iteration, l.MaxIterations), sentence(l.Detail)),
		})
	}
	newestFirst := func(a, b run) int { return b.began.Compare(a.began) }
	slices.SortStableFunc(open, newestFirst)
	slices.SortStableFunc(ended, newestFirst)
	return append(open, ended[:min(len(ended), shownEnded)]...), cmp.Or(err, loopsErr)
}

func (u *ui) countRuns(ctx context.Context) (int, error) {
	runs, err := u.fetchRuns(ctx)
	return len(slices.DeleteFunc(runs, func(r run) bool { return r.over })), err
}

// stateMark is for the states of workflows, steps and loops.
func stateMark(state string) (fyne.Resource, fyne.ThemeColorName) {
	switch state {
	case "completed":
		return theme.ConfirmIcon(), look.Good
	case "failed":
		return theme.CancelIcon(), look.Bad
	case "awaiting_approval", "paused_for_approval":
		return theme.QuestionIcon(), look.Caution
	case "uncertain", "limit_reached":
		return theme.WarningIcon(), look.Caution
	case "rolled_back":
		return theme.ContentUndoIcon(), look.Muted
	case "paused", "queued":
		return theme.MediaPauseIcon(), look.Muted
	case "cancelled", "stopped":
		return theme.MediaStopIcon(), look.Muted
	}
	return theme.MediaPlayIcon(), look.Accent
}

func (u *ui) drawRuns(runs []run) fyne.CanvasObject {
	return cardOr("None yet. Ask an agent for a workflow that runs overnight, or for a coding loop, and its progress "+
		"appears here.",
		rowsOf(runs, func(r run) fyne.CanvasObject {
			icon, colour := stateMark(r.state)
			controls := slices.Concat([]fyne.CanvasObject{look.Middle(pill(spaced(r.state), colour))}, u.runControls(r))
			row := entry(emblem(icon, colour), r.title, r.detail, controls...)
			if r.over {
				return row
			}
			return look.Column(8, row, progress(r.done, r.total, colour))
		})...)
}

func progress(done, total int, colour fyne.ThemeColorName) fyne.CanvasObject {
	part := func(colour fyne.ThemeColorName) fyne.CanvasObject {
		return look.Patch(colour, look.Sized(0, 4, look.Row(0)))
	}
	return container.NewStack(part(look.Soft(colour)),
		look.Shares(0, []float32{float32(done), float32(max(total, 1) - done)}, part(colour), part(look.Clear)))
}

func (u *ui) runControls(r run) (controls []fyne.CanvasObject) {
	if r.loop {
		controls = append(controls, tertiary("Details", func() { u.showLoop(r.id) }))
		if !r.over {
			controls = append(controls, withIcon(theme.MediaStopIcon(), "Stop", func() {
				u.act("stop the loop", func(ctx context.Context) error { return errorOf(u.client.StopLoop(ctx, r.id)) })
			}))
		}
		return controls
	}
	controls = append(controls, tertiary("Steps", func() { u.showSteps(r.id) }))
	switch {
	case r.over:
		return controls
	case r.moving:
		controls = append(controls,
			secondary("Pause", u.steering(r.id, control.PauseWorkflow, control.WorkflowOrder{})))
	case r.state != string(control.WorkflowUncertain):
		controls = append(controls,
			secondary("Go on", u.steering(r.id, control.ExecuteWorkflow, control.WorkflowOrder{})))
	}
	return append(controls,
		withIcon(theme.MediaStopIcon(), "Cancel", u.steering(r.id, control.CancelWorkflow, control.WorkflowOrder{})))
}

func (u *ui) steering(id string, action control.WorkflowAction, order control.WorkflowOrder) func() {
	return func() {
		ask(u.link, "change the workflow", func(ctx context.Context) (control.Workflow, error) {
			return u.client.SteerWorkflow(ctx, id, action, order)
		},
			func(control.Workflow) { u.window.closeModal() })
	}
}

func (u *ui) drawAutomationRules(rules []control.Rule) fyne.CanvasObject {
	return cardOr("None yet. An agent can propose one that runs a workflow on a schedule, a file change, a job's end "+
		"or a webhook. You are always asked.",
		rowsOf(rules, func(rule control.Rule) fyne.CanvasObject {
			var next string
			if !rule.NextAt.IsZero() {
				next = "next at " + minute(rule.NextAt)
			}
			colour := map[bool]fyne.ThemeColorName{false: look.Muted, true: look.Accent}[rule.Enabled]
			return entry(emblem(theme.ViewRefreshIcon(), colour), rule.Name,
				dotted(rule.Client, fmt.Sprintf("runs “%s” %s", rule.Workflow, rule.When),
					look.Count(rule.Fired, "run"), next, rule.Detail),
				look.Switch(rule.Enabled, func(on bool) {
					u.act("switch the rule", func(ctx context.Context) error {
						return errorOf(u.client.EnableRule(ctx, rule.ID, on))
					})
				}),
				tertiary("Delete", func() {
					u.window.confirm("Delete the rule “"+rule.Name+"”?",
						"If its workflow is under way, that is cancelled.", "Delete the rule", func() {
							u.act("delete the rule", func(ctx context.Context) error {
								return u.client.DeleteRule(ctx, rule.ID)
							})
						})
				}))
		})...)
}

func (u *ui) drawHealing(s control.Settings) fyne.CanvasObject {
	return card(
		entry(nil, "Let rules run on a failure", "A failed job or worse health may start a rule that you have "+
			"allowed: once a minute, and a few times at most.",
			look.Switch(s.SelfHealing, func(on bool) { u.change(control.SettingsChange{SelfHealing: &on}) })),
		entry(nil, "Let those run commands and delete",
			"Without this, they only read and make changes that can be undone.",
			look.Switch(s.SelfHealingDestructive, func(on bool) {
				u.change(control.SettingsChange{SelfHealingDestructive: &on})
			})))
}
