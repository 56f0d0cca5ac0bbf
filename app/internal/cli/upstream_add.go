package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/offline"
)

func sayLaunch(say func(string, ...any), name, launch string, notes []string) {
	say("%s: %s", name, launch)
	for _, note := range notes {
		say("  %s", note)
	}
}

// upstreamFlags are those of `upstream add`.
type upstreamFlags struct {
	entry        control.ServerEntry
	env, headers []string
	confined     bool
	ports        []string
	sandbox      control.Sandbox
	oauth        control.ServerOAuth
}

func (c *cli) upstreamAddCommand() *cobra.Command {
	var given upstreamFlags
	var yes bool
	run := func(ctx context.Context, client *control.Client, args []string) error {
		entry, err := given.entryOf(args[0], args[1], args[2:])
		if err != nil {
			return err
		}
		launch, notes := offline.DescribeServer(entry)
		sayLaunch(c.note, entry.Name, launch, notes)
		if !yes && isTerminal(c.stdin) && !c.confirm("Add it, and start it with Deskhand?") {
			return errDeclined
		}
		return c.showServer(client.AddServer(ctx, entry))
	}
	cmd := c.stateCommand("add NAME (URL | -- COMMAND [ARG…])", "Add a server, in quarantine",
		cobra.MinimumNArgs(2), run)
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 2 && cmd.ArgsLenAtDash() < 0 {
			return fault.Errorf(fault.InvalidArgument,
				"put -- before the command, or its flags would be taken for Deskhand's").
				WithHint("Usage: %s", cmd.UseLine())
		}
		return nil
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&given.env, "env", "e", nil, "a variable, as NAME=value; a secret goes to the keyring")
	flags.StringArrayVarP(&given.headers, "header", "H", nil,
		`a header, as "Name: value"; a secret goes to the keyring`)
	flags.StringVar(&given.entry.Cwd, "cwd", "", "the folder to run it in")
	flags.StringVar((*string)(&given.entry.Type), "type", "", "stdio, http or sse; found out if not given")
	flags.IntVar(&given.entry.TimeoutSec, "timeout-sec", 0, "when to end a call (default 600)")
	flags.BoolVar(&given.entry.Disabled, "disabled", false, "add it without starting it")
	flags.BoolVar(&given.confined, "sandbox", false,
		"confine it to its runtime and what the --allow flags name (Linux)")
	flags.StringArrayVar(&given.sandbox.Read, "allow-read", nil, "confine it, and let it read this")
	flags.StringArrayVar(&given.sandbox.Write, "allow-write", nil, "confine it, and let it change this")
	flags.StringSliceVar(&given.ports, "allow-port", nil, "confine it, and let it reach this port of 127.0.0.1")
	flags.BoolVar(&given.sandbox.Network, "allow-network", false, "confine it, and let it use the network")
	flags.StringVar(&given.oauth.ClientID, "client-id", "", "an OAuth client that you have registered")
	flags.StringVar(&given.oauth.ClientSecret, "client-secret", "", "its secret, which goes to the keyring")
	flags.IntVar(&given.oauth.RedirectPort, "redirect-port", 0, "the port of its http://127.0.0.1:PORT/callback")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (f upstreamFlags) entryOf(name, target string, args []string) (entry control.ServerEntry, err error) {
	entry = f.entry
	entry.Name, entry.Command, entry.Args = name, target, args
	if entry.Env, err = parsePairs(f.env, "=", "--env takes NAME=value"); err != nil {
		return entry, err
	}
	if entry.Headers, err = parsePairs(f.headers, ":", `--header takes "Name: value"`); err != nil {
		return entry, err
	}
	if f.oauth.ClientID != "" || f.oauth.RedirectPort != 0 {
		entry.OAuth = &f.oauth
	}
	for _, typed := range f.ports {
		port, err := strconv.ParseUint(typed, 10, 16)
		if err != nil || port == 0 {
			return entry, fault.Errorf(fault.InvalidArgument,
				"--allow-port takes a number from 1 to 65535, not %q", typed)
		}
		f.sandbox.Ports = append(f.sandbox.Ports, uint16(port))
	}
	if f.confined || f.sandbox.Network || len(f.sandbox.Read)+len(f.sandbox.Write)+len(f.ports) > 0 {
		entry.Sandbox = &f.sandbox
	}
	isURL := strings.Contains(target, "://") && len(args) == 0
	relativeProgram := filepath.Base(target) != target && isExistingRelativePath(target)
	if isURL {
		entry.Command, entry.URL = "", target
	} else if entry.Cwd == "" && (relativeProgram || slices.ContainsFunc(args, isExistingRelativePath)) {
		entry.Cwd = "." // so that the relative paths keep their meaning
	}
	for _, paths := range [][]string{f.sandbox.Read, f.sandbox.Write} {
		for i := range paths {
			if paths[i], err = absolutePath(paths[i]); err != nil {
				return entry, err
			}
		}
	}
	if entry.Cwd != "" {
		entry.Cwd, err = absolutePath(entry.Cwd)
	}
	return entry, err
}

func isExistingRelativePath(path string) bool {
	_, err := os.Lstat(path)
	return err == nil && !filepath.IsAbs(path)
}

func parsePairs(texts []string, separator, usage string) (map[string]string, error) {
	all := map[string]string{}
	for _, text := range texts {
		name, value, ok := strings.Cut(text, separator)
		if !ok {
			return nil, fault.Errorf(fault.InvalidArgument, "%s", usage)
		}
		all[name] = value
		if separator == ":" {
			all[name] = strings.TrimSpace(value)
		}
	}
	return all, nil
}
