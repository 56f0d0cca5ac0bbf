package cli

import (
	"bufio"
	"context"
	"fmt"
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

var errDeclined = fault.Errorf(fault.Cancelled, "nothing was changed")

// agrees asks the user at the terminal.
func (c *cli) agrees(question string) bool {
	_, _ = fmt.Fprintf(c.stderr, "%s [y/N] ", control.Visible(question))
	answer, _ := bufio.NewReader(c.stdin).ReadString('\n') // no answer is no
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

func sayLaunch(say func(string, ...any), name, launch string, notes []string) {
	say("%s: %s", name, launch)
	for _, note := range notes {
		say("  %s", note)
	}
}

// serverFlags are those of `upstream add`.
type serverFlags struct {
	entry        control.ServerEntry
	env, headers []string
	confined     bool
	ports        []string
	sandbox      control.Sandbox
	oauth        control.ServerOAuth
}

func (c *cli) upstreamAddCommand() *cobra.Command {
	var f serverFlags
	var yes bool
	cmd := c.stateful("add NAME (URL | -- COMMAND [ARG…])", "Add a server, in quarantine",
		cobra.MinimumNArgs(2), func(ctx context.Context, client *control.Client, args []string) error {
			entry, err := f.entryOf(args[0], args[1], args[2:])
			if err != nil {
				return err
			}
			launch, notes := offline.DescribeServer(entry)
			sayLaunch(c.note, entry.Name, launch, notes)
			if !yes && isTerminal(c.stdin) && !c.agrees("Add it, and start it with Deskhand?") {
				return errDeclined
			}
			return c.showServer(client.AddServer(ctx, entry))
		})
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 2 && cmd.ArgsLenAtDash() < 0 {
			return fault.Errorf(fault.InvalidArgument,
				"put -- before the command, or its flags would be taken for Deskhand's").
				WithHint("Usage: %s", cmd.UseLine())
		}
		return nil
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.env, "env", "e", nil, "a variable, as NAME=value; a secret goes to the keyring")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, `a header, as "Name: value"; a secret goes to the keyring`)
	flags.StringVar(&f.entry.Cwd, "cwd", "", "the folder to run it in")
	flags.StringVar((*string)(&f.entry.Type), "type", "", "stdio, http or sse; found out if not given")
	flags.IntVar(&f.entry.TimeoutSec, "timeout-sec", 0, "when to end a call (default 600)")
	flags.BoolVar(&f.entry.Disabled, "disabled", false, "add it without starting it")
	flags.BoolVar(&f.confined, "sandbox", false, "confine it to its runtime and what the --allow flags name (Linux)")
	flags.StringArrayVar(&f.sandbox.Read, "allow-read", nil, "confine it, and let it read this")
	flags.StringArrayVar(&f.sandbox.Write, "allow-write", nil, "confine it, and let it change this")
	flags.StringSliceVar(&f.ports, "allow-port", nil, "confine it, and let it reach this port of 127.0.0.1")
	flags.BoolVar(&f.sandbox.Network, "allow-network", false, "confine it, and let it use the network")
	flags.StringVar(&f.oauth.ClientID, "client-id", "", "an OAuth client that you have registered")
	flags.StringVar(&f.oauth.ClientSecret, "client-secret", "", "its secret, which goes to the keyring")
	flags.IntVar(&f.oauth.RedirectPort, "redirect-port", 0, "the port of its http://127.0.0.1:PORT/callback")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (f serverFlags) entryOf(name, target string, args []string) (entry control.ServerEntry, err error) {
	entry = f.entry
	entry.Name, entry.Command, entry.Args = name, target, args
	if entry.Env, err = pairs(f.env, "=", "--env takes NAME=value"); err != nil {
		return entry, err
	}
	if entry.Headers, err = pairs(f.headers, ":", `--header takes "Name: value"`); err != nil {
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
	if strings.Contains(target, "://") && len(args) == 0 {
		entry.Command, entry.URL = "", target
	} else if entry.Cwd == "" &&
		(filepath.Base(target) != target && isHere(target) || slices.ContainsFunc(args, isHere)) {
		entry.Cwd = "." // as it was meant when it was typed
	}
	for _, paths := range [][]string{f.sandbox.Read, f.sandbox.Write} {
		for i := range paths {
			if paths[i], err = absolute(paths[i]); err != nil {
				return entry, err
			}
		}
	}
	if entry.Cwd != "" {
		entry.Cwd, err = absolute(entry.Cwd)
	}
	return entry, err
}

func isHere(path string) bool {
	_, err := os.Lstat(path)
	return err == nil && !filepath.IsAbs(path)
}

func pairs(texts []string, separator, usage string) (map[string]string, error) {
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

func (c *cli) upstreamImportCommand() *cobra.Command {
	var yes, dryRun bool
	cmd := c.stateful("import CLIENT [NAME…]", "Bring an AI client's servers over, in quarantine",
		cobra.MinimumNArgs(1), func(ctx context.Context, client *control.Client, args []string) error {
			// Where nobody can be asked, nothing is started.
			request := control.ServerImport{
				App:      args[0],
				Names:    args[1:],
				DryRun:   dryRun,
				Disabled: !yes && !isTerminal(c.stdin),
			}
			if !yes && !dryRun && !request.Disabled {
				if err := c.confirmImport(ctx, client, request); err != nil {
					return err
				}
			}
			imported, err := client.ImportServers(ctx, request, appEnv()...)
			if err != nil {
				return err
			}
			return show(c, imported, func() { c.sayImported(request, imported) })
		})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "start them without asking")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list them")
	cmd.ValidArgs = offline.AppIDs()
	return cmd
}

func (c *cli) confirmImport(ctx context.Context, client *control.Client, request control.ServerImport) error {
	request.DryRun = true
	found, err := client.ImportServers(ctx, request, appEnv()...)
	found = slices.DeleteFunc(found, func(s control.ImportedServer) bool { return s.Skipped != "" })
	for _, s := range found {
		sayLaunch(c.note, s.Name, s.Launch, s.Notes)
	}
	if len(found) > 0 && !c.agrees("Add these, and start them with Deskhand?") {
		return errDeclined
	}
	return err
}

func (c *cli) sayImported(request control.ServerImport, imported []control.ImportedServer) {
	var added int
	for _, s := range imported {
		if s.Skipped != "" {
			c.say("Skipped %s: %s", s.Name, s.Skipped)
			continue
		}
		added++
		sayLaunch(c.say, s.Name, s.Launch, s.Notes)
	}
	switch {
	case added == 0:
		c.say("There is nothing to bring over from %s.", request.App)
		return
	case request.DryRun:
		c.say("Nothing was changed.")
		return
	case request.Disabled:
		c.say("Added %d, disabled, since nobody could be asked. `deskhand upstream enable NAME` starts one.", added)
	default:
		c.say("Added %d, in quarantine. `deskhand upstream approve NAME` shows you the tools of one.", added)
	}
	c.say("The config of %s is unchanged. Take them out of it, or it will go on calling them past Deskhand.",
		request.App)
}
