package cli

import (
	"context"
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
		if request.Paths, err = absolutePaths(request.Paths); err != nil {
			return err
		}
		if request.Workspace != "" {
			if request.Workspace, err = absolutePath(request.Workspace); err != nil {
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
			return show(c, listed, func() { printUndoPlan(c.say, request, listed, allLines) })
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
	cmd.Example = "  deskhand undo op_k3f7a2b4c5d6\n  deskhand undo --since 10m --client cursor --workspace ."
	cmd.Flags().StringVar(&since, "since", "", "undo all that agents did in this time, such as 10m, as one plan")
	cmd.Flags().StringVar(&request.Client, "client", "", "with --since: only this client's")
	cmd.Flags().StringVar(&request.Workspace, "workspace", "", "with --since: only what changed in this `folder`")
	cmd.Flags().StringArrayVar(&request.Paths, "path", nil, "with ID: restore only this `file` or folder (repeatable)")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "only list what the undo would do")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask before undoing what changed while a command ran")
	return cmd
}

// confirmUndo first shows an undo that changes a repository, or covers files that changed while a command
// ran. Some of those may be the user's own work, so at a terminal it also asks.
func (c *cli) confirmUndo(listed []control.Undone, request control.UndoRequest, yes bool) error {
	if len(request.Paths) > 0 || isRefused(request, listed) {
		return nil
	}
	whileCommandRan := slices.ContainsFunc(listed, func(operation control.Undone) bool { return operation.WhileRan })
	changesGit := slices.ContainsFunc(filesOf(listed), func(file control.ChangedFile) bool { return file.Repository })
	if whileCommandRan {
		c.note("These changed while a command ran, so some may be your own work:")
	}
	if whileCommandRan || changesGit {
		printUndoPlan(c.note, request, listed, previewLines)
	}
	if whileCommandRan && !yes && isTerminal(c.stdin) && !c.confirm("Go on?") {
		return fault.Errorf(fault.Cancelled, "nothing was undone").WithHint("--path restores single files.")
	}
	return nil
}
