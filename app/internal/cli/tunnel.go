package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"deskhand/server"
	"deskhand/server/control"
	"deskhand/server/control/socket"
	"deskhand/server/fault"
)

func (c *cli) tunnelCommand() *cobra.Command {
	flags := server.Flags{StartMode: control.StartTunnel}
	on := c.tunnelSwitch("on", "Turn the tunnel on, now and at every start", true)
	cmd := &cobra.Command{
		Use:   "tunnel",
		Short: "Let ChatGPT in through OpenAI's Secure MCP Tunnel",
		Args:  withUsage(cobra.NoArgs),
		Long: "Alone, this is `deskhand serve` with the tunnel on for this run. If Deskhand is running already, it " +
			"is `deskhand tunnel on`.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := socket.Client(c.home).Status(cmd.Context()); errors.Is(err, control.ErrNotRunning) {
				return c.program.Serve(cmd.Context(), c.home, flags)
			}
			return on.RunE(cmd, args)
		},
	}
	addServerFlags(cmd, &flags)
	status := func(ctx context.Context, client *control.Client, _ []string) error {
		return c.showTunnel(client.Tunnel(ctx))
	}
	update := func(ctx context.Context, client *control.Client, _ []string) error {
		return c.showTunnel(client.UpdateTunnel(ctx))
	}
	cmd.AddCommand(
		c.stateCommand("status", "Show whether ChatGPT can get through", cobra.NoArgs, status),
		on,
		c.tunnelSwitch("off", "Turn the tunnel off", false),
		c.tunnelSetCommand(),
		c.tunnelKeyCommand(),
		c.tunnelLogsCommand(),
		c.stateCommand("update", "Download and check the tunnel client now", cobra.NoArgs, update),
	)
	return cmd
}

func (c *cli) tunnelSwitch(use, short string, enabled bool) *cobra.Command {
	return c.stateCommand(use, short,
		cobra.NoArgs, func(ctx context.Context, client *control.Client, _ []string) error {
			return c.showTunnel(client.ChangeTunnel(ctx, control.TunnelChange{Enabled: &enabled}))
		})
}

func (c *cli) tunnelSetCommand() *cobra.Command {
	var change control.TunnelChange
	run := func(ctx context.Context, client *control.Client, _ []string) (err error) {
		for _, path := range []*string{change.KeyFile, change.Binary} {
			if path != nil && *path != "" {
				if *path, err = absolutePath(*path); err != nil {
					return err
				}
			}
		}
		return c.showTunnel(client.ChangeTunnel(ctx, change))
	}
	cmd := c.stateCommand("set", "Save the tunnel's settings; an empty value clears one", cobra.NoArgs, run)
	setting := func(name string, to **string, usage string) {
		cmd.Flags().Func(name, usage, func(value string) error { *to = &value; return nil })
	}
	setting("id", &change.ID, "the tunnel's `id`, from OpenAI's platform")
	setting("profile", &change.Profile, "a `profile` of the tunnel client's own")
	setting("key-file", &change.KeyFile, "read the key from this `file`")
	setting("version", &change.Version, "pin this `release` of the client, such as v0.0.12")
	setting("binary", &change.Binary, "run this `program`, and download nothing")
	cmd.Flags().StringVar((*string)(&change.MaxMode), "max-mode", "",
		"the highest mode for ChatGPT: readonly, ask, auto or trust (ask at first)")
	return cmd
}

func (c *cli) tunnelKeyCommand() *cobra.Command {
	var forget bool
	cmd := &cobra.Command{
		Use:   "key",
		Short: "Put the tunnel's API key in the keyring; it is read from standard input",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 { // cobra's own error would print the key
				return fault.Errorf(fault.InvalidArgument,
					"the key is not taken as an argument, which other programs can see").
					WithHint("Run `deskhand tunnel key`, and paste it.")
			}
			var key string
			if !forget {
				if key, err = c.readKey(); err != nil {
					return err
				}
			}
			return c.withState(cmd.Context(), func(client *control.Client) error {
				return c.showTunnel(client.ChangeTunnel(cmd.Context(), control.TunnelChange{Key: &key}))
			})
		},
	}
	cmd.Flags().BoolVar(&forget, "forget", false, "remove the key")
	return cmd
}

func (c *cli) readKey() (string, error) {
	var typed []byte
	if isTerminal(c.stdin) {
		c.note("Paste the key, which will not show, and press Enter.")
		typed, _ = term.ReadPassword(int(c.stdin.Fd())) // a failure leaves no key
	} else {
		typed, _ = bufio.NewReader(io.LimitReader(c.stdin, 4<<10)).ReadBytes('\n')
	}
	if key := strings.Trim(string(typed), "\ufeff \t\r\n"); key != "" {
		return key, nil
	}
	return "", fault.Errorf(fault.InvalidArgument, "no key was given")
}

func (c *cli) tunnelLogsCommand() *cobra.Command {
	var count int
	run := func(ctx context.Context, client *control.Client, _ []string) error {
		lines, err := client.TunnelLog(ctx, count)
		if err != nil {
			return err
		}
		return show(c, lines, func() { c.sayLines("", strings.Join(lines, "\n")) })
	}
	cmd := c.stateCommand("logs", "Show the end of the tunnel client's log", cobra.NoArgs, run)
	cmd.Flags().IntVarP(&count, "lines", "n", 100, "how many lines")
	return cmd
}

var keySources = map[control.KeySource]string{
	"":                         "none",
	control.KeyFromEnvironment: "from CONTROL_PLANE_API_KEY",
	control.KeyFromFile:        "from its file",
	control.KeyFromKeyring:     "in the keyring",
	control.KeyFromState:       "in a private file, since no keyring could be used",
}

func (c *cli) showTunnel(tunnel control.Tunnel, err error) error {
	if err != nil {
		return err
	}
	return show(c, tunnel, func() {
		state := string(tunnel.State)
		if tunnel.Enabled && tunnel.State == control.TunnelOff {
			state = "on, once Deskhand is started"
		}
		c.table(withoutEmptyValues([][]string{
			{"Tunnel", state},
			{"", tunnel.Health.Detail},
			{"", tunnel.Health.Action},
			{"Id", cmp.Or(tunnel.Settings.ID, "none")},
			{"Profile", tunnel.Settings.Profile},
			{"Key", keySources[tunnel.KeySource]},
			{"Highest mode", string(tunnel.MaxMode)},
			{"Client", tunnel.ClientVersion},
			{"", tunnel.Warning},
			{"Pinned", tunnel.Settings.Version},
			{"Binary", tunnel.Settings.Binary},
		}))
	})
}
