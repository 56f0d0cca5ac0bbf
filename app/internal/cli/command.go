package cli

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/control/socket"
	"deskhand/server/fault"
)

// action is the body of a command that speaks to the server.
type action func(ctx context.Context, client *control.Client, args []string) error

// liveCommand makes a command that needs a running Deskhand.
func (c *cli) liveCommand(use, short string, args cobra.PositionalArgs, act action) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  withUsage(args),
		RunE: func(cmd *cobra.Command, args []string) error {
			return act(cmd.Context(), socket.Client(c.home), args)
		},
	}
}

// stateCommand makes a command that needs only the state folder, and works whether or not
// Deskhand is running.
func (c *cli) stateCommand(use, short string, args cobra.PositionalArgs, act action) *cobra.Command {
	return c.liveCommand(use, short, args, func(ctx context.Context, _ *control.Client, args []string) error {
		return c.withState(ctx, func(client *control.Client) error { return act(ctx, client, args) })
	})
}

// withState calls act with a client of the running Deskhand. If none runs, it opens the state
// itself for that time.
func (c *cli) withState(ctx context.Context, act func(*control.Client) error) error {
	client := socket.Client(c.home)
	if _, err := client.Status(ctx); !errors.Is(err, control.ErrNotRunning) {
		return act(client)
	}
	temporary, err := server.New(ctx, c.home, server.Options{Version: c.program.Version, Private: true})
	if fault.CodeOf(err) == fault.StateLocked {
		if _, statusErr := client.Status(ctx); statusErr == nil {
			return act(client) // it was just starting
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(act(temporary.Client()), temporary.Close())
}

// group makes a command of subcommands. Alone, it runs the first.
func group(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: subcommands[0].RunE}
	cmd.AddCommand(subcommands...)
	return cmd
}

// withUsage adds the command's usage line to a complaint about its arguments.
func withUsage(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return fault.Errorf(fault.InvalidArgument, "%v", err).WithHint("Usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// absolutePath makes a typed path mean the same to a server in another folder.
func absolutePath(path string) (string, error) {
	if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "file://") {
		return path, nil
	}
	return filepath.Abs(path)
}

func absolutePaths(typed []string) (paths []string, _ error) {
	for _, path := range typed {
		absolute, err := absolutePath(path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, absolute)
	}
	return paths, nil
}
