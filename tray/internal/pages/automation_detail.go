//go:build !headless

package pages

import (
	"cmp"
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
)

// showRecords opens a modal with a list, which may be long.
func (w *Window) showRecords(title, explanation string, rows []record, buttons ...fyne.CanvasObject) {
	list := newRecordList(func() int { return len(rows) }, func(index int) record { return rows[index] }, func(int) {})
	explanation = control.Clip(explanation, 300)
	height := 170 + list.rowHeight*float32(min(len(rows), 7))
	w.openModal(title, explanation, container.NewStack(list.content), height, "Close", buttons...)
}

func (w *Window) showSteps(id string) {
	fetch := func(ctx context.Context) (control.Workflow, error) {
		return w.link.Client.Workflow(ctx, id)
	}
	link.Request(w.link, "read the workflow", fetch, w.showWorkflow)
}

func (w *Window) showWorkflow(workflow control.Workflow) {
	var rows []record
	for _, step := range workflow.Steps {
		row := record{
			title:  joinDots(step.Name, step.Tool),
			detail: cmp.Or(step.Left, step.Summary, "No result yet"),
			flag:   withSpaces(step.State),
		}
		if step.Error != nil {
			row.detail = asSentence(step.Error.Message)
		}
		row.icon, row.colour = stateMark(string(step.State))
		row.flagColour = row.colour
		rows = append(rows, row)
	}
	explanation := joinDots(workflow.ID, workflow.Client, withSpaces(workflow.State), asSentence(workflow.Detail))
	w.showRecords(workflow.Name, explanation, rows, w.stepControls(workflow)...)
}

// stepControls gives the buttons under a workflow's steps. They send the version that is shown,
// so the server refuses if the workflow has changed since.
func (w *Window) stepControls(workflow control.Workflow) (controls []fyne.CanvasObject) {
	order := control.WorkflowOrder{ExpectedVersion: workflow.Version}
	if workflow.Active() || workflow.State == control.WorkflowRolledBack {
		return nil
	}
	at := slices.IndexFunc(workflow.Steps, func(step control.WorkflowStep) bool {
		return step.State == control.WorkflowUncertain
	})
	if at >= 0 {
		settling := func(outcome control.Resolution) func() {
			order.Step, order.Outcome = workflow.Steps[at].Name, outcome
			return w.steering(workflow.ID, control.ReconcileWorkflow, order)
		}
		name := control.Clip(workflow.Steps[at].Name, 16)
		return []fyne.CanvasObject{
			secondaryButton("“"+name+"” did not happen", settling(control.DidNotOccur)),
			secondaryButton("It happened", settling(control.Happened)),
		}
	}
	if workflow.State == control.WorkflowFailed {
		controls = append(controls,
			secondaryButton("Try again", w.steering(workflow.ID, control.ExecuteWorkflow, order)))
	}
	return append(controls, secondaryButton("Roll back", w.steering(workflow.ID, control.RollBackWorkflow, order)))
}

func (w *Window) showLoop(id string) {
	fetch := func(ctx context.Context) (control.Loop, error) {
		return w.link.Client.Loop(ctx, id)
	}
	link.Request(w.link, "read the loop", fetch, w.showLoopReport)
}

func (w *Window) showLoopReport(loop control.Loop) {
	var rows []record
	add := func(title, detail string, done bool, state control.WorkflowState) {
		if done {
			state = control.WorkflowCompleted
		}
		row := record{title: title, detail: detail}
		row.icon, row.colour = stateMark(string(state))
		rows = append(rows, row)
	}
	for _, item := range loop.Checklist {
		add(item.Text, cmp.Or(item.Evidence, "Not done"), item.Done, control.WorkflowQueued)
	}
	for _, check := range loop.Checks {
		add(check.Command, joinDots("Verification", check.Detail), check.Passed, control.WorkflowFailed)
	}
	explanation := joinDots(loop.ID, loop.Client, withSpaces(loop.State), asSentence(loop.Detail))
	w.showRecords("Coding loop in "+loop.ProjectDir, explanation, rows)
}
