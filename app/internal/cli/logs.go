package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"deskhand/server/offline"
)

func (c *cli) logsCommand() *cobra.Command {
	var count int
	// It reads the file itself, since the log matters most when nothing starts.
	cmd := &cobra.Command{
		Use:   "logs",
		Short: "Show the end of the log",
		Args:  withUsage(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			lines, err := offline.TailLog(c.home, max(count, 0))
			if err != nil {
				return err
			}
			return show(c, lines, func() { c.sayLines("", strings.Join(lines, "\n")) })
		},
	}
	cmd.Flags().IntVarP(&count, "lines", "n", 100, "how many lines")
	return cmd
}
