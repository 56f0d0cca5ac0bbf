package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func (c *cli) approvalsCommand() *cobra.Command {
	list := c.live("list", "List the requests that wait for you",
		cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
			approvals, err := client.Approvals(ctx)
			if err != nil {
				return err
			}
			if len(approvals) > 0 && c.format == "table" {
				defer c.note("See one in full with `deskhand approvals show ID`.")
			}
			return showList(c, approvals, "Nothing is waiting.",
				"ID CLIENT TOOL SUMMARY", func(a control.Approval) []string {
					return []string{a.ID, a.Client, a.Tool, a.Summary}
				})
		})
	inFull := c.live("show ID", "Show all that a request would do", cobra.ExactArgs(1), c.showApproval)

	var answer control.Answer
	var forAnHour, always bool
	allow := c.live("allow ID", "Allow a request",
		cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
			answer.Choice = control.AllowOnce
			switch {
			case forAnHour:
				answer.Choice = control.AllowHour
			case always:
				answer.Choice = control.AllowAlways
			}
			if err := client.Answer(ctx, args[0], answer); err != nil {
				return err
			}
			return c.done("Allowed %s.", args[0])
		})
	allow.Flags().BoolVar(&forAnHour, "hour", false, "also make the request's grant, for an hour")
	allow.Flags().BoolVar(&always, "always", false, "also make the request's grant, for good")
	allow.Flags().BoolVar(&answer.AddWorkspace, "add-workspace", false, "also open the folder that the request offers")
	allow.MarkFlagsMutuallyExclusive("hour", "always")

	return group("approvals", "Answer the requests that wait for you", list, inFull, allow, c.denyCommand())
}

func (c *cli) denyCommand() *cobra.Command {
	var order control.Dismissal
	var all bool
	oneOrAll := func(_ *cobra.Command, args []string) error {
		if all && len(args) == 0 || !all && len(args) == 1 && order.Client == "" {
			return nil
		}
		return errors.New("give one ID, or --all with or without --client")
	}
	deny := c.live("deny [ID]", "Deny a request, or all of them",
		oneOrAll, func(ctx context.Context, client *control.Client, args []string) error {
			if all {
				dismissed, err := client.DenyAll(ctx, order)
				if err != nil {
					return err
				}
				return show(c, dismissed, func() { c.say("Requests denied: %d.", dismissed.Denied) })
			}
			if err := client.Answer(ctx, args[0],
				control.Answer{Choice: control.Deny, Reason: order.Reason}); err != nil {
				return err
			}
			return c.done("Denied %s.", args[0])
		})
	deny.Flags().StringVar(&order.Reason, "reason", "", "what the agent is told")
	deny.Flags().BoolVar(&all, "all", false, "deny all that waits, and those clients' new requests for a minute")
	deny.Flags().StringVar(&order.Client, "client", "", "with --all: only this client's requests")
	return deny
}

func (c *cli) showApproval(ctx context.Context, client *control.Client, args []string) error {
	approvals, err := client.Approvals(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(approvals, func(a control.Approval) bool { return a.ID == args[0] })
	if i < 0 {
		return fault.Errorf(fault.NotFound, "no request %q is waiting", args[0])
	}
	a := approvals[i]
	return show(c, a, func() {
		c.say("%s asks (%s%s): %s", a.Client, a.Tool, a.Through(), a.Summary)
		for _, reason := range a.Reasons {
			c.say("%s", reason)
		}
		c.say("%s", a.UndoNote)
		if a.AgentReason != "" {
			c.say("The agent says: %s", a.AgentReason)
		}
		if a.Preview.Dir != "" {
			c.say("In the folder %s", a.Preview.Dir)
		}
		// The bar keeps the agent's lines apart from Deskhand's own.
		const bar = "  │ "
		for _, line := range a.Preview.Steps {
			c.say("%s%s", bar, line)
		}
		c.sayLines(bar, a.Preview.Command)
		for _, note := range a.Preview.Notes {
			c.sayLines(bar, note)
		}
		for _, file := range a.Preview.Files {
			c.say("%s%s", bar, file)
		}
		c.sayLines(bar, a.Preview.Diff)
		for _, grant := range a.Grants {
			c.say("With --hour or --always: %s", grant)
		}
		if a.Workspace != "" {
			c.say("With --add-workspace: %s becomes a workspace", a.Workspace)
		}
		if !a.Waiting {
			c.say("The agent has stopped waiting. If you allow it, it runs when the agent comes back.")
		}
	})
}
