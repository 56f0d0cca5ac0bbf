//go:build !headless

package pages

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
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

// shownEnded is how many runs that are over the page lists.
const shownEnded = 8

// run is a workflow or a coding agent's loop, as its row shows it.
type run struct {
	id, title, detail, state string
	done, total              int
	began                    time.Time
	isLoop, over             bool
	// active says that it goes on without the user.
	active bool
}

func newAutomation(w *Window) *page {
	runs := container.NewStack()
	rules := container.NewStack()
	healing := container.NewStack()
	return &page{
		subtitle: "Work that goes on by itself, with the rights of the client that started it.",
		content: scrollingPage(
			section("Workflows and coding loops", "", runs),
			section("Rules", "", rules),
			section("Self-healing", "", healing)),
		events: []control.Event{control.EventWorkflows, control.EventLoops, control.EventStatus},
		refresh: inOrder(
			link.Follow(w.link, w.fetchRuns, drawInto(runs, w.drawRuns)),
			link.Watch(w.link, (*control.Client).Rules, drawInto(rules, w.drawAutomationRules)),
			link.Watch(w.link, (*control.Client).Settings, drawInto(healing, w.drawHealing))),
	}
}

// fetchRuns gives all that are not over, then the latest that are.
func (w *Window) fetchRuns(ctx context.Context) ([]run, error) {
	workflows, err := w.link.Client.Workflows(ctx)
	loops, loopsErr := w.link.Client.Loops(ctx)
	var open, ended []run
	add := func(r run) {
		if r.over {
			ended = append(ended, r)
		} else {
			open = append(open, r)
		}
	}
	for _, workflow := range workflows {
		add(workflowRun(workflow))
	}
	for _, loop := range loops {
		add(loopRun(loop))
	}
	newestFirst := func(a, b run) int { return b.began.Compare(a.began) }
	slices.SortStableFunc(open, newestFirst)
	slices.SortStableFunc(ended, newestFirst)
	return append(open, ended[:min(len(ended), shownEnded)]...), cmp.Or(err, loopsErr)
}

func workflowRun(workflow control.Workflow) run {
	steps := fmt.Sprintf("%d of %s", workflow.StepsDone, look.Count(workflow.StepsTotal, "step"))
	return run{
		id:     workflow.ID,
		title:  workflow.Name,
		detail: joinDots(workflow.Client, formatMinute(workflow.CreatedAt), steps, asSentence(workflow.Detail)),
		state:  string(workflow.State),
		done:   workflow.StepsDone,
		total:  workflow.StepsTotal,
		began:  workflow.CreatedAt,
		over:   workflow.Over(),
		active: workflow.Active(),
	}
}

func loopRun(loop control.Loop) run {
	items := fmt.Sprintf("%d of %s", loop.ItemsDone, look.Count(loop.ItemsTotal, "item"))
	iteration := fmt.Sprintf("iteration %d of %d", loop.Iteration, loop.MaxIterations)
	return run{
		id:     loop.ID,
		title:  "Coding loop in " + loop.ProjectDir,
		detail: joinDots(loop.Client, formatMinute(loop.StartedAt), items, iteration, asSentence(loop.Detail)),
		state:  string(loop.State),
		done:   loop.ItemsDone,
		total:  loop.ItemsTotal,
		began:  loop.StartedAt,
		isLoop: true,
		over:   !loop.State.Active(),
		active: loop.State.Active(),
	}
}

func (w *Window) countRuns(ctx context.Context) (int, error) {
	runs, err := w.fetchRuns(ctx)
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

func (w *Window) drawRuns(runs []run) fyne.CanvasObject {
	return cardOr("None yet. Ask an agent for a workflow that runs overnight, or for a coding loop, and its progress "+
		"appears here.",
		rowsOf(runs, w.runRow)...)
}

func (w *Window) runRow(r run) fyne.CanvasObject {
	icon, colour := stateMark(r.state)
	state := look.Middle(pill(withSpaces(r.state), colour))
	controls := append([]fyne.CanvasObject{state}, w.runControls(r)...)
	row := cardRow(emblem(icon, colour), r.title, r.detail, controls...)
	if r.over {
		return row
	}
	return look.Column(8, row, progressBar(r.done, r.total, colour))
}

func progressBar(done, total int, colour fyne.ThemeColorName) fyne.CanvasObject {
	part := func(colour fyne.ThemeColorName) fyne.CanvasObject {
		return look.Patch(colour, look.Sized(0, 4, look.Row(0)))
	}
	weights := []float32{float32(done), float32(max(total, 1) - done)}
	return container.NewStack(part(look.Soft(colour)), look.Shares(0, weights, part(colour), part(look.Clear)))
}

func (w *Window) runControls(r run) (controls []fyne.CanvasObject) {
	if r.isLoop {
		controls = append(controls, flatButton("Details", func() { w.showLoop(r.id) }))
		if !r.over {
			stop := func() {
				w.link.Send("stop the loop", func(ctx context.Context) error {
					return link.ErrorOf(w.link.Client.StopLoop(ctx, r.id))
				})
			}
			controls = append(controls, iconButton(theme.MediaStopIcon(), "Stop", stop))
		}
		return controls
	}
	steer := func(action control.WorkflowAction) func() { return w.steering(r.id, action, control.WorkflowOrder{}) }
	controls = append(controls, flatButton("Steps", func() { w.showSteps(r.id) }))
	switch {
	case r.over:
		return controls
	case r.active:
		controls = append(controls, secondaryButton("Pause", steer(control.PauseWorkflow)))
	case r.state != string(control.WorkflowUncertain):
		controls = append(controls, secondaryButton("Go on", steer(control.ExecuteWorkflow)))
	}
	return append(controls, iconButton(theme.MediaStopIcon(), "Cancel", steer(control.CancelWorkflow)))
}

// steering returns a button's action, which sends an order to a workflow.
func (w *Window) steering(id string, action control.WorkflowAction, order control.WorkflowOrder) func() {
	return func() {
		steer := func(ctx context.Context) (control.Workflow, error) {
			return w.link.Client.SteerWorkflow(ctx, id, action, order)
		}
		link.Request(w.link, "change the workflow", steer, func(control.Workflow) { w.closeModal() })
	}
}
