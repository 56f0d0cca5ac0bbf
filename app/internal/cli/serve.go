package cli

import (
	"github.com/spf13/cobra"

	"deskhand/server"
)

func addServerFlags(cmd *cobra.Command, flags *server.Flags) {
	set := cmd.Flags()
	set.StringVar(&flags.Listen, "listen", "",
		"loopback address of the MCP port; port 0 picks a free one (default 127.0.0.1:8765)")
	set.StringVar(&flags.PanelListen, "panel-listen", "", "loopback address of the panel port (default 127.0.0.1:8766)")
	set.StringArrayVar(&flags.Workspaces, "workspace", nil, "open this `folder` to agents for this run (repeatable)")
	set.StringVar((*string)(&flags.Mode), "mode", "", "readonly, ask, auto or trust (default auto)")
	set.StringVar(&flags.Profile, "profile", "", "which tools are listed (default core)")
	set.StringVar(&flags.ApprovalWait, "approval-wait", "", "how long a call waits for your answer (default 40s)")
	set.StringVar(&flags.Sandbox, "sandbox", "", "on or off: whether commands run in the sandbox (default on)")
}

func (c *cli) serveCommand() *cobra.Command {
	var flags server.Flags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the server without a GUI",
		Args:  withUsage(cobra.NoArgs),
		RunE:  func(cmd *cobra.Command, _ []string) error { return c.program.Serve(cmd.Context(), c.home, flags) },
	}
	addServerFlags(cmd, &flags)
	return cmd
}
