package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) workflowCommand() *cobra.Command {
	list := c.stateCommand("list", "List the workflows, newest first", cobra.NoArgs, c.listWorkflows)
	showOne := func(ctx context.Context, client *control.Client, args []string) error {
		return c.showWorkflow(client.Workflow(ctx, args[0]))
	}
	one := c.stateCommand("show ID", "Show a workflow with its steps", cobra.ExactArgs(1), showOne)

	var order control.WorkflowOrder
	steer := func(name control.WorkflowAction) action {
		return func(ctx context.Context, client *control.Client, args []string) error {
			return c.showWorkflow(client.SteerWorkflow(ctx, args[0], name, order))
		}
	}
	reconcile := c.stateCommand("reconcile ID", "Settle a workflow's uncertain step", cobra.ExactArgs(1),
		steer(control.ReconcileWorkflow))
	reconcile.Flags().StringVar((*string)(&order.Outcome), "outcome", "",
		"done or not_done; without it, only the evidence is looked at again")
	reconcile.Flags().StringVar(&order.Step, "step", "", "the step, if several are uncertain")
	return group("workflow", "See, stop and take back the workflows of agents and rules", list, one,
		c.stateCommand("pause ID", "Pause a workflow once its running steps have ended", cobra.ExactArgs(1),
			steer(control.PauseWorkflow)),
		c.liveCommand("execute ID", "Let a held, paused or failed workflow go on", cobra.ExactArgs(1),
			steer(control.ExecuteWorkflow)),
		c.stateCommand("cancel ID", "End a workflow and its running commands", cobra.ExactArgs(1),
			steer(control.CancelWorkflow)),
		c.liveCommand("rollback ID", "Take a workflow's steps back, the latest first", cobra.ExactArgs(1),
			steer(control.RollBackWorkflow)),
		reconcile)
}

func (c *cli) listWorkflows(ctx context.Context, client *control.Client, _ []string) error {
	workflows, err := client.Workflows(ctx)
	if err != nil {
		return err
	}
	return showList(c, workflows, "There are no workflows.", "ID STATE STEPS STARTED CLIENT NAME", workflowRow)
}

func workflowRow(workflow control.Workflow) []string {
	return []string{
		workflow.ID, string(workflow.State), fmt.Sprintf("%d/%d", workflow.StepsDone, workflow.StepsTotal),
		formatTime(workflow.CreatedAt, "-"),
		workflow.Client, workflow.Name,
	}
}

func (c *cli) showWorkflow(workflow control.Workflow, err error) error {
	if err != nil {
		return err
	}
	return show(c, workflow, func() {
		c.say("%s (%s, of %s) is %s, with %d of %d steps done.",
			workflow.Name, workflow.ID, workflow.Client, workflow.State, workflow.StepsDone, workflow.StepsTotal)
		if workflow.Detail != "" {
			c.say("%s", workflow.Detail)
		}
		// a table cannot fail
		_ = showList(c, workflow.Steps, "", "STEP TOOL STATE OPERATION RESULT", stepRow)
	})
}

func stepRow(step control.WorkflowStep) []string {
	result := cmp.Or(step.Left, step.Summary, "-")
	if step.Error != nil {
		result = step.Error.Message
	}
	return []string{step.Name, step.Tool, string(step.State), cmp.Or(step.OperationID, "-"), result}
}
