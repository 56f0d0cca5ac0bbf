package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func (c *cli) undoCommand() *cobra.Command {
	var request control.UndoRequest
	var since string
	var yes bool
	cmd := c.stateful("undo [ID]", "Take back an operation, or all of them since a time", cobra.MaximumNArgs(1),
		func(ctx context.Context, client *control.Client, args []string) (err error) {
			if request.Since, err = control.ParseSince(since, time.Now()); err != nil {
				return err
			}
			if len(args) > 0 {
				request.OperationID = args[0]
			}
			for i, path := range request.Paths {
				if request.Paths[i], err = absolute(path); err != nil {
					return err
				}
			}
			preview := request
			preview.DryRun = true
			listed, err := client.Undo(ctx, preview)
			if err != nil {
				return err
			}
			if request.DryRun {
				return show(c, listed, func() { listUndos(listed, c.say) })
			}
			if err := c.confirmUndo(listed, request, yes); err != nil {
				return err
			}
			if request.OperationID == "" {
				request.Listed = control.ListedIn(listed)
			}
			undone, err := client.Undo(ctx, request)
			if err != nil {
				return err
			}
			return c.showUndone(undone)
		})
	cmd.Example = "  deskhand undo op_k3f7a2b4c5d6\n  deskhand undo --since 10m --client cursor"
	cmd.Flags().StringVar(&since, "since", "", "undo all that agents did in this time, such as 10m, newest first")
	cmd.Flags().StringVar(&request.Client, "client", "", "with --since: only this client's")
	cmd.Flags().StringArrayVar(&request.Paths, "path", nil, "with ID: restore only this `file` or folder (repeatable)")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only list what the undo would do")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask before undoing what changed while a command ran")
	return cmd
}

func listUndos(operations []control.Undone, line func(string, ...any)) {
	for _, operation := range operations {
		line("%s  %s", operation.OperationID, operation.Summary)
		for _, file := range operation.Files {
			line("    %s", file.UndoLine)
		}
	}
	line("The undo will %s.", control.OutcomeOf(operations))
}

// confirmUndo lists an undo that covers what changed while a command ran,
// which may be the user's own work, and at a terminal asks.
func (c *cli) confirmUndo(listed []control.Undone, request control.UndoRequest, yes bool) error {
	if len(request.Paths) > 0 ||
		!slices.ContainsFunc(listed, func(operation control.Undone) bool { return operation.WhileRan }) {
		return nil
	}
	c.note("These changed while a command ran, so some may be your own work:")
	listUndos(listed, c.note)
	if !yes && isTerminal(c.stdin) && !c.agrees("Go on?") {
		return fault.Errorf(fault.Cancelled, "nothing was undone").WithHint("--path restores single files.")
	}
	return nil
}

func (c *cli) showUndone(undone []control.Undone) error {
	var failures int
	for _, u := range undone {
		if u.Error != nil {
			failures++
			u.Warnings = append(u.Warnings, u.Error.Hint)
		}
		for _, warning := range u.Warnings {
			c.note("%s: %s", u.OperationID, warning)
		}
	}
	err := showList(c, undone, "There is nothing to undo.",
		"OPERATION SUMMARY RESULT", func(u control.Undone) []string {
			if u.Error != nil {
				return []string{u.OperationID, u.Summary, string(u.Error.Code) + ": " + u.Error.Message}
			}
			return []string{u.OperationID, u.Summary, "undone by " + u.UndoID}
		})
	if err == nil && failures > 0 {
		err = fmt.Errorf("%d of %d operations could not be undone", failures, len(undone))
	}
	return err
}

func (c *cli) recoverCommand() *cobra.Command {
	list := c.stateful("list", "List the uncertain operations, with their evidence", cobra.NoArgs,
		func(ctx context.Context, client *control.Client, _ []string) error {
			uncertain, err := client.Uncertain(ctx)
			if err != nil {
				return err
			}
			return show(c, uncertain, func() {
				for _, u := range uncertain {
					c.say("%s  %s  %s tried: %s", u.OperationID, when(u.StartedAt, ""), u.Client, u.Summary)
					for _, finding := range u.Evidence {
						c.say("    %s", finding)
					}
					if u.CanUndo {
						c.say("    Undoing it will %s.", u.UndoOutcome)
					}
				}
				if len(uncertain) == 0 {
					c.say("Nothing is uncertain.")
				} else {
					c.note("Settle one with `deskhand recover done|not-done|undo ID`.")
				}
			})
		})
	settle := func(verb, short string, resolution control.Resolution) *cobra.Command {
		return c.stateful(verb+" ID", short,
			cobra.ExactArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
				if err := client.Settle(ctx, args[0], resolution); err != nil {
					return err
				}
				return c.done("Settled %s.", args[0])
			})
	}
	return group("recover", "Settle the operations that a crash left uncertain", list,
		settle("done", "Record that it happened", control.Happened),
		settle("not-done", "Record that it did not happen", control.DidNotOccur),
		settle("undo", "Put its files back as they were before it", control.UndoIt),
	)
}
