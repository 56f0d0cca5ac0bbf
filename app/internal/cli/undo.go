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
	run := func(ctx context.Context, client *control.Client, args []string) (err error) {
		if request.Since, err = control.ParseSince(since, time.Now()); err != nil {
			return err
		}
		if len(args) > 0 {
			request.OperationID = args[0]
		}
		for i, path := range request.Paths {
			if request.Paths[i], err = absolutePath(path); err != nil {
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
	}
	cmd := c.stateCommand("undo [ID]", "Take back an operation, or all of them since a time", cobra.MaximumNArgs(1),
		run)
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

// confirmUndo warns if an undo covers files that changed while a command ran, since some may be
// the user's own work. At a terminal it also asks.
func (c *cli) confirmUndo(listed []control.Undone, request control.UndoRequest, yes bool) error {
	whileCommandRan := slices.ContainsFunc(listed, func(operation control.Undone) bool { return operation.WhileRan })
	if len(request.Paths) > 0 || !whileCommandRan {
		return nil
	}
	c.note("These changed while a command ran, so some may be your own work:")
	listUndos(listed, c.note)
	if !yes && isTerminal(c.stdin) && !c.confirm("Go on?") {
		return fault.Errorf(fault.Cancelled, "nothing was undone").WithHint("--path restores single files.")
	}
	return nil
}

func (c *cli) showUndone(undone []control.Undone) error {
	var failures int
	for _, operation := range undone {
		if operation.Error != nil {
			failures++
			operation.Warnings = append(operation.Warnings, operation.Error.Hint)
		}
		for _, warning := range operation.Warnings {
			c.note("%s: %s", operation.OperationID, warning)
		}
	}
	row := func(operation control.Undone) []string {
		if operation.Error != nil {
			return []string{
				operation.OperationID, operation.Summary, string(operation.Error.Code) + ": " + operation.Error.Message,
			}
		}
		return []string{operation.OperationID, operation.Summary, "undone by " + operation.UndoID}
	}
	err := showList(c, undone, "There is nothing to undo.", "OPERATION SUMMARY RESULT", row)
	if err == nil && failures > 0 {
		err = fmt.Errorf("%d of %d operations could not be undone", failures, len(undone))
	}
	return err
}
