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
	list := c.liveCommand("list", "List the requests that wait for you", cobra.NoArgs, c.listApprovals)
	showOne := c.liveCommand("show ID", "Show all that a request would do", cobra.ExactArgs(1), c.showApproval)

	var answer control.Answer
	var forAnHour, always bool
	run := func(ctx context.Context, client *control.Client, args []string) error {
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
	}
	allow := c.liveCommand("allow ID", "Allow a request", cobra.ExactArgs(1), run)
	allow.Flags().BoolVar(&forAnHour, "hour", false, "also make the request's grant, for an hour")
	allow.Flags().BoolVar(&always, "always", false, "also make the request's grant, for good")
	allow.Flags().BoolVar(&answer.AddWorkspace, "add-workspace", false, "also open the folder that the request offers")
	allow.MarkFlagsMutuallyExclusive("hour", "always")

	return group("approvals", "Answer the requests that wait for you", list, showOne, allow, c.denyCommand())
}

func (c *cli) listApprovals(ctx context.Context, client *control.Client, _ []string) error {
	approvals, err := client.Approvals(ctx)
	if err != nil {
		return err
	}
	if len(approvals) > 0 && c.format == "table" {
		defer c.note("See one in full with `deskhand approvals show ID`.")
	}
	row := func(request control.Approval) []string {
		return []string{request.ID, request.Client, request.Tool, request.Summary}
	}
	return showList(c, approvals, "Nothing is waiting.", "ID CLIENT TOOL SUMMARY", row)
}

func (c *cli) denyCommand() *cobra.Command {
	var dismissal control.Dismissal
	var all bool
	oneOrAll := func(_ *cobra.Command, args []string) error {
		everyRequest := all && len(args) == 0
		oneRequest := !all && len(args) == 1 && dismissal.Client == ""
		if everyRequest || oneRequest {
			return nil
		}
		return errors.New("give one ID, or --all with or without --client")
	}
	run := func(ctx context.Context, client *control.Client, args []string) error {
		if all {
			dismissed, err := client.DenyAll(ctx, dismissal)
			if err != nil {
				return err
			}
			return show(c, dismissed, func() { c.say("Requests denied: %d.", dismissed.Denied) })
		}
		answer := control.Answer{Choice: control.Deny, Reason: dismissal.Reason}
		if err := client.Answer(ctx, args[0], answer); err != nil {
			return err
		}
		return c.done("Denied %s.", args[0])
	}
	deny := c.liveCommand("deny [ID]", "Deny a request, or all of them", oneOrAll, run)
	deny.Flags().StringVar(&dismissal.Reason, "reason", "", "what the agent is told")
	deny.Flags().BoolVar(&all, "all", false, "deny all that waits, and those clients' new requests for a minute")
	deny.Flags().StringVar(&dismissal.Client, "client", "", "with --all: only this client's requests")
	return deny
}

func (c *cli) showApproval(ctx context.Context, client *control.Client, args []string) error {
	approvals, err := client.Approvals(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(approvals, func(request control.Approval) bool { return request.ID == args[0] })
	if i < 0 {
		return fault.Errorf(fault.NotFound, "no request %q is waiting", args[0])
	}
	request := approvals[i]
	return show(c, request, func() { c.sayApproval(request) })
}

func (c *cli) sayApproval(request control.Approval) {
	c.say("%s asks (%s%s): %s", request.Client, request.Tool, request.Through(), request.Summary)
	for _, reason := range request.Reasons {
		c.say("%s", reason)
	}
	c.say("%s", request.UndoNote)
	if request.AgentReason != "" {
		c.say("The agent says: %s", request.AgentReason)
	}
	if request.Preview.Dir != "" {
		c.say("In the folder %s", request.Preview.Dir)
	}
	// The bar keeps the agent's lines apart from Deskhand's own.
	const bar = "  │ "
	for _, line := range request.Preview.Steps {
		c.say("%s%s", bar, line)
	}
	c.sayLines(bar, request.Preview.Command)
	for _, note := range request.Preview.Notes {
		c.sayLines(bar, note)
	}
	for _, file := range request.Preview.Files {
		c.say("%s%s", bar, file)
	}
	c.sayLines(bar, request.Preview.Diff)
	for _, grant := range request.Grants {
		c.say("With --hour or --always: %s", grant)
	}
	if request.Workspace != "" {
		c.say("With --add-workspace: %s becomes a workspace", request.Workspace)
	}
	if !request.Waiting {
		c.say("The agent has stopped waiting. If you allow it, it runs when the agent comes back.")
	}
}
