package cli

import (
	"context"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) taskDiffCommand() *cobra.Command {
	var typedPaths []string
	run := func(ctx context.Context, client *control.Client, args []string) error {
		paths, err := absolutePaths(typedPaths)
		if err != nil {
			return err
		}
		patch, err := client.TaskPatch(ctx, args[0], paths...)
		if err != nil {
			return err
		}
		if c.format != "table" {
			return show(c, patch, nil)
		}
		return c.printPatch(patch)
	}
	cmd := c.stateCommand("diff ID", "Print a task's net change as a patch for git apply", cobra.ExactArgs(1), run)
	cmd.Example = "  deskhand task diff ID > fix.patch\n  deskhand task diff ID --path src"
	cmd.Flags().StringArrayVar(&typedPaths, "path", nil, "only this `file` or folder (repeatable)")
	return cmd
}

// printPatch keeps standard output for the patch alone, and alters no byte of it unless a terminal would obey it.
func (c *cli) printPatch(patch control.Patch) error {
	if isTerminal(c.stdout) {
		c.sayLines("", string(patch.Content))
	} else if _, err := c.stdout.Write(patch.Content); err != nil {
		return err
	}
	for _, note := range patch.Notes {
		c.note("%s", note)
	}
	if len(patch.Content) == 0 {
		c.note("The patch is empty.")
	} else {
		c.note("The patch applies in %s", patch.Folder)
	}
	return nil
}
