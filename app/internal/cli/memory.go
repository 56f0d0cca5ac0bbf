package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
)

func (c *cli) memoryCommand() *cobra.Command {
	list := c.stateCommand("list", "List the projects that have notes", cobra.NoArgs, c.listMemories)
	showOne := c.stateCommand("show DIR", "Show a project's notes", cobra.ExactArgs(1), c.showMemory)
	var section, text string
	deleteNotes := func(ctx context.Context, client *control.Client, args []string) error {
		memory, err := memoryOf(ctx, client, args[0])
		if err == nil {
			memory, err = client.DeleteMemory(ctx, memory.Project, section, text)
		}
		if err != nil {
			return err
		}
		return c.showNotes(memory)
	}
	remove := c.stateCommand("delete DIR", "Delete a project's notes", cobra.ExactArgs(1), deleteNotes)
	remove.PreRunE = func(command *cobra.Command, _ []string) error {
		// An empty value, as from an unset variable in a script, would delete all notes.
		emptySection := command.Flags().Changed("section") && section == ""
		emptyText := command.Flags().Changed("text") && text == ""
		if emptySection || emptyText {
			return fault.Errorf(fault.InvalidArgument, "--section and --text cannot be empty")
		}
		return nil
	}
	remove.Flags().StringVar(&section, "section", "", "only those of this section")
	remove.Flags().StringVar(&text, "text", "", "only the note with this text")
	return group("memory", "Read and delete the notes that agents keep", list, showOne, remove)
}

func (c *cli) showMemory(ctx context.Context, client *control.Client, args []string) error {
	memory, err := memoryOf(ctx, client, args[0])
	if err != nil {
		return err
	}
	return c.showNotes(memory)
}

func (c *cli) listMemories(ctx context.Context, client *control.Client, _ []string) error {
	all, err := client.Memories(ctx)
	if err != nil {
		return err
	}
	row := func(memory control.Memory) []string {
		return []string{memory.Project, strconv.Itoa(len(memory.Notes)), formatTime(memory.UpdatedAt, "-")}
	}
	return showList(c, all, "No agent has kept notes.", "PROJECT NOTES CHANGED", row)
}

// memoryOf also finds the notes on a folder that has gone.
func memoryOf(ctx context.Context, client *control.Client, dir string) (control.Memory, error) {
	all, err := client.Memories(ctx)
	if err != nil {
		return control.Memory{}, err
	}
	absolute, err := filepath.Abs(dir)
	resolved, _ := filepath.EvalSymlinks(absolute)
	i := slices.IndexFunc(all, func(memory control.Memory) bool {
		return memory.Project == absolute || memory.Project == resolved
	})
	if i >= 0 {
		return all[i], err
	}
	return control.Memory{}, fault.Errorf(fault.NotFound, "there are no notes on %s", absolute).
		WithHint("`deskhand memory list` shows the projects.")
}

func (c *cli) showNotes(memory control.Memory) error {
	row := func(note control.Note) []string {
		return []string{note.Section, note.Text, note.Client, note.Source}
	}
	return showList(c, memory.Notes, "No notes are left.", "SECTION NOTE CLIENT SOURCE", row)
}
