// Package cli is Deskhand's command line. Most commands call the operator's
// API and print its reply. Those that run the server leave that to a Program.
package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"deskhand/server"
)

// Program is what the commands need from the program's lifecycle. Each home is the state folder.
type Program struct {
	Version string
	// RunApp runs the server with the tray, and Serve runs it without. Both return when it ends.
	RunApp, Serve func(ctx context.Context, home string, flags server.Flags) error
	// KeepRunning runs the app as a child with more variables, and starts it again after a crash.
	KeepRunning func(ctx context.Context, home string, extraEnv []string) error
	// GUIProblem says why no window can be shown, or returns nil.
	GUIProblem func(context.Context) error
	// HasTray reports whether the desktop shows tray icons.
	HasTray func(context.Context) bool
}

// cli is what every command shares.
type cli struct {
	program               Program
	stdin, stdout, stderr *os.File
	format                string // the value of --output
	home                  string
}

// Run runs the command that args name. It does not print the error that it returns.
func Run(ctx context.Context, program Program, args []string) error {
	cobra.MousetrapHelpText = "" // a double click in Explorer starts the tray app
	c := &cli{program: program, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := c.rootCommand()
	addCompletions(root)
	if cmd, asked := helpJSONFor(root, args); asked {
		c.format = "json"
		return show(c, describeCommand(cmd), nil)
	}
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}
