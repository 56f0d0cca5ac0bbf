//go:build !headless

package tray

import (
	"cmp"
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"deskhand/server/control"
)

// showRecords opens a modal with a list, which may be long.
func (u *ui) showRecords(title, explanation string, rows []record, buttons ...fyne.CanvasObject) {
	list := newRecords(func() int { return len(rows) }, func(index int) record { return rows[index] }, func(int) {})
	explanation = control.Clip(explanation, 300)
	u.window.openModal(title, explanation, container.NewStack(list.content), 170+list.pitch*float32(min(len(rows), 7)),
		"Close", buttons...)
}

func (u *ui) showSteps(id string) {
	ask(u.link, "read the workflow", func(ctx context.Context) (control.Workflow, error) {
		return u.client.Workflow(ctx, id)
	}, func(w control.Workflow) {
		var rows []record
		for _, step := range w.Steps {
			row := record{
				title:  dotted(step.Name, step.Tool),
				detail: cmp.Or(step.Left, step.Summary, "No result yet"),
				flag:   spaced(step.State),
			}
			if step.Error != nil {
				row.detail = sentence(step.Error.Message)
			}
			row.icon, row.colour = stateMark(string(step.State))
			row.flagColour = row.colour
			rows = append(rows, row)
		}
		u.showRecords(w.Name, dotted(w.ID, w.Client, spaced(w.State), sentence(w.Detail)), rows, u.stepControls(w)...)
	})
}

// stepControls act on the workflow as it is shown, or not at all.
func (u *ui) stepControls(w control.Workflow) (controls []fyne.CanvasObject) {
	order := control.WorkflowOrder{ExpectedVersion: w.Version}
	if w.Active() || w.State == control.WorkflowRolledBack {
		return nil
	}
	at := slices.IndexFunc(w.Steps, func(step control.WorkflowStep) bool {
		return step.State == control.WorkflowUncertain
	})
	if at >= 0 {
		settling := func(outcome control.Resolution) func() {
			order.Step, order.Outcome = w.Steps[at].Name, outcome
			return u.steering(w.ID, control.ReconcileWorkflow, order)
		}
		name := control.Clip(w.Steps[at].Name, 16)
		return []fyne.CanvasObject{
			secondary("“"+name+"” did not happen", settling(control.DidNotOccur)),
			secondary("It happened", settling(control.Happened)),
		}
	}
	if w.State == control.WorkflowFailed {
		controls = append(controls, secondary("Try again", u.steering(w.ID, control.ExecuteWorkflow, order)))
	}
	return append(controls, secondary("Roll back", u.steering(w.ID, control.RollBackWorkflow, order)))
}

func (u *ui) showLoop(id string) {
	ask(u.link, "read the loop", func(ctx context.Context) (control.Loop, error) {
		return u.client.Loop(ctx, id)
	}, func(l control.Loop) {
		var rows []record
		add := func(title, detail string, done bool, otherwise control.WorkflowState) {
			row := record{title: title, detail: detail}
			row.icon, row.colour = stateMark(string(map[bool]control.WorkflowState{
				true:  control.WorkflowCompleted,
				false: otherwise,
			}[done]))
			rows = append(rows, row)
		}
		for _, item := range l.Checklist {
			add(item.Text, cmp.Or(item.Evidence, "Not done"), item.Done, control.WorkflowQueued)
		}
		for _, check := range l.Checks {
			add(check.Command, dotted("Verification", check.Detail), check.Passed, control.WorkflowFailed)
		}
		u.showRecords("Coding loop in "+l.ProjectDir, dotted(l.ID, l.Client, spaced(l.State), sentence(l.Detail)), rows)
	})
}
