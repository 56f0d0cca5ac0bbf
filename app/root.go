// Package app is Deskhand's command line and lifecycle. It wires the server
// to the tray, and holds no logic of the server's.
package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/control/socket"
	"deskhand/server/fault"
	"deskhand/server/offline"
	"deskhand/server/worker"
)

// Main runs the program and returns its exit code.
func Main() int {
	worker.Enter()
	if runGUIHelper(os.Args[1:]) {
		return 0
	}
	paceCollector()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends it at once

	cobra.MousetrapHelpText = "" // a double click in Explorer starts the tray app
	c := &cli{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := c.execute(ctx, os.Args[1:])
	if err != nil {
		c.report(err)
	}
	return exitCode(err)
}

// cli is what every command shares.
type cli struct {
	stdin, stdout, stderr *os.File
	format                string
	home                  string
}

func (c *cli) execute(ctx context.Context, args []string) error {
	root := c.rootCommand()
	addCompletions(root)
	if cmd, asked := helpJSONFor(root, args); asked {
		c.format = "json"
		return show(c, describe(cmd), nil)
	}
	root.SetArgs(args)
	return root.ExecuteContext(ctx)
}

func (c *cli) rootCommand() *cobra.Command {
	var flags server.Flags
	root := &cobra.Command{
		Use:   "deskhand",
		Short: "Let AI clients work on this computer, with you in charge",
		Long: "Deskhand lets AI clients work on this computer over MCP, and asks you before anything risky.\n" +
			"Without a command it starts the tray app, or raises the window of the one that is running.",
		Version:       release,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			if !slices.Contains([]string{"table", "json", "yaml"}, c.format) {
				return fmt.Errorf("--output must be table, json or yaml, not %q", c.format)
			}
			c.home, err = offline.Home()
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return c.runApp(cmd.Context(), flags) },
	}
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.PersistentFlags().StringVarP(&c.format, "output", "o", "table", "table, json or yaml")
	root.PersistentFlags().Bool(helpJSON, false, "describe this command, and those below it, as JSON")
	addServerFlags(root, &flags)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Set up", c.workspaceCommand(), c.connectCommand(), c.modeCommand(), c.tokenCommand(), c.autostartCommand(),
		c.upstreamCommand(), c.pluginCommand(), c.tunnelCommand())
	group("Run", c.serveCommand(), c.stdioCommand(), c.statusCommand(), c.startCommand(), c.stopCommand(),
		c.restartCommand(), c.quitCommand())
	group("Stay in charge", c.approvalsCommand(), c.grantsCommand(), c.activityCommand(), c.undoCommand(),
		c.recoverCommand(),
		c.inputCommand(), c.memoryCommand(), c.panelCommand())
	group("Follow long work", c.jobsCommand(), c.workflowCommand(), c.automationCommand(), c.loopCommand())
	group("Find a fault", c.doctorCommand(), c.restoreCommand(), c.logsCommand(), c.feedbackCommand(), c.toolsCommand(),
		c.callCommand())
	root.AddCommand(c.versionCommand())
	return root
}

// action is the body of a command that speaks to the server.
type action func(ctx context.Context, client *control.Client, args []string) error

// live makes a command that needs a running Deskhand.
func (c *cli) live(use, short string, args cobra.PositionalArgs, act action) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  withUsage(args),
		RunE: func(cmd *cobra.Command, args []string) error {
			return act(cmd.Context(), socket.Client(c.home), args)
		},
	}
}

// stateful makes a command that needs only the state. If no Deskhand is
// running, it opens the state itself for a moment.
func (c *cli) stateful(use, short string, args cobra.PositionalArgs, act action) *cobra.Command {
	return c.live(use, short, args, func(ctx context.Context, _ *control.Client, args []string) error {
		return c.withState(ctx, func(client *control.Client) error { return act(ctx, client, args) })
	})
}

func (c *cli) withState(ctx context.Context, act func(*control.Client) error) error {
	client := socket.Client(c.home)
	if _, err := client.Status(ctx); !errors.Is(err, control.ErrNotRunning) {
		return act(client)
	}
	borrowed, err := server.New(ctx, c.home, server.Options{Version: release, Private: true})
	if fault.CodeOf(err) == fault.StateLocked {
		if _, statusErr := client.Status(ctx); statusErr == nil {
			return act(client) // it was just starting
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(act(borrowed.Client()), borrowed.Close())
}

// group makes a command of subcommands. Alone, it runs the first.
func group(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: subcommands[0].RunE}
	cmd.AddCommand(subcommands...)
	return cmd
}

func withUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return fault.Errorf(fault.InvalidArgument, "%v", err).WithHint("Usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// reported is a failure that the command's own output has already shown.
type reported struct{ error }

func (r reported) Unwrap() error { return r.error }

func (c *cli) report(err error) {
	if _, done := errors.AsType[reported](err); done {
		return
	}
	for line := range strings.Lines("deskhand: " + err.Error()) {
		c.note("%s", strings.TrimSuffix(line, "\n"))
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Hint != "" {
		c.note("%s", failure.Hint)
	} else if errors.Is(err, control.ErrNotRunning) {
		c.note("Start it with `deskhand start`, or with `deskhand serve` for no GUI.")
	}
}

func exitCode(err error) int {
	codes := map[fault.Code]int{fault.PortInUse: 2, fault.StateLocked: 3, fault.BadConfig: 4, fault.Denied: 5}
	switch code, known := codes[fault.CodeOf(err)]; {
	case err == nil:
		return 0
	case known:
		return code
	case errors.Is(err, fs.ErrPermission):
		return codes[fault.Denied]
	}
	return 1
}
