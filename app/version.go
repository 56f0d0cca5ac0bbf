package app

import (
	"runtime"

	"github.com/spf13/cobra"
)

// release is the version. FyneApp.toml holds the same, and a test compares them.
const release = "0.1.0"

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show the version",
		Args:  withUsage(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			return show(c, struct {
				Version  string `json:"version"`
				Platform string `json:"platform"`
				Go       string `json:"go"`
			}{release, platform, runtime.Version()}, func() {
				c.say("deskhand %s (%s, %s)", release, platform, runtime.Version())
			})
		},
	}
}
