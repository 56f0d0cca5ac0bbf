package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) workflowCommand() *cobra.Command {
	list := c.stateful("list", "List the workflows, newest first",
		cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
			workflows, err := client.Workflows(ctx)
			if err != nil {
				return err
			}
			return showList(c, workflows, "There are no workflows.",
				"ID STATE STEPS STARTED CLIENT NAME", func(w control.Workflow) []string {
					return []string{
						w.ID, string(w.State), fmt.Sprintf("%d/%d", w.StepsDone, w.StepsTotal), when(w.CreatedAt, "-"),
						w.Client, w.Name,
					}
				})
		})
	one := c.stateful("show ID", "Show a workflow with its steps",
		cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
			return c.showWorkflow(client.Workflow(ctx, args[0]))
		})

	var order control.WorkflowOrder
	steer := func(name control.WorkflowAction) action {
		return func(ctx context.Context, client *control.Client, args []string) error {
			return c.showWorkflow(client.SteerWorkflow(ctx, args[0], name, order))
		}
	}
	reconcile := c.stateful("reconcile ID", "Settle a workflow's uncertain step", cobra.ExactArgs(1),
		steer(control.ReconcileWorkflow))
	reconcile.Flags().StringVar((*string)(&order.Outcome), "outcome", "",
		"done or not_done; without it, only the evidence is looked at again")
	reconcile.Flags().StringVar(&order.Step, "step", "", "the step, if several are uncertain")
	return group("workflow", "See, stop and take back the workflows of agents and rules", list, one,
		c.stateful("pause ID", "Pause a workflow once its running steps have ended", cobra.ExactArgs(1),
			steer(control.PauseWorkflow)),
		c.live("execute ID", "Let a held, paused or failed workflow go on", cobra.ExactArgs(1),
			steer(control.ExecuteWorkflow)),
		c.stateful("cancel ID", "End a workflow and its running commands", cobra.ExactArgs(1),
			steer(control.CancelWorkflow)),
		c.live("rollback ID", "Take a workflow's steps back, the latest first", cobra.ExactArgs(1),
			steer(control.RollBackWorkflow)),
		reconcile)
}

func (c *cli) showWorkflow(w control.Workflow, err error) error {
	if err != nil {
		return err
	}
	return show(c, w, func() {
		c.say("%s (%s, of %s) is %s, with %d of %d steps done.",
			w.Name, w.ID, w.Client, w.State, w.StepsDone, w.StepsTotal)
		if w.Detail != "" {
			c.say("%s", w.Detail)
		}
		// a table cannot fail
		_ = showList(c, w.Steps, "", "STEP TOOL STATE OPERATION RESULT", func(step control.WorkflowStep) []string {
			result := cmp.Or(step.Left, step.Summary, "-")
			if step.Error != nil {
				result = step.Error.Message
			}
			return []string{step.Name, step.Tool, string(step.State), cmp.Or(step.OperationID, "-"), result}
		})
	})
}
