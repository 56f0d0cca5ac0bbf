package cli

import (
	"runtime"

	"github.com/spf13/cobra"
)

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the version",
		Args:  withUsage(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			result := struct {
				Version  string `json:"version"`
				Platform string `json:"platform"`
				Go       string `json:"go"`
			}{c.program.Version, platform, runtime.Version()}
			return show(c, result, func() {
				c.say("deskhand %s (%s, %s)", c.program.Version, platform, runtime.Version())
			})
		},
	}
}
