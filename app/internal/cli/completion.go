package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"deskhand/server/control"
	"deskhand/server/control/socket"
	"deskhand/server/offline"
)

// flagChoices are the values of a flag, on whichever command has it.
var flagChoices = map[string][]string{
	"output":      {"table", "json", "yaml"},
	"format":      texts([]control.ExportFormat{control.JSONL, control.CSV}),
	"mode":        texts(control.Modes),
	"max-mode":    texts(control.Modes),
	"permissions": texts(control.Permissions),
	"severity":    texts(control.Severities),
	"profile":     offline.Profiles(),
}

func choicesOf(cmd *cobra.Command, flag *pflag.Flag) []string {
	if flag.Name == "profile" && cmd.CommandPath() == "deskhand tunnel set" {
		return nil // that one is the tunnel client's
	}
	return flagChoices[flag.Name]
}

// addCompletions teaches the shells' scripts, which cobra writes, the values
// of flags and the ids that the running Deskhand has.
func addCompletions(root *cobra.Command) {
	clients := offering((*control.Client).Tokens, func(t control.Token) (string, string) {
		return t.Name, tokenState(t)
	})
	tools := offering((*control.Client).Tools, func(t control.Tool) (string, string) { return t.Name, t.Domain })
	byGroup := map[string]cobra.CompletionFunc{
		"token": clients, "call": tools, "tools": tools,
		"mode": cobra.FixedCompletions(flagChoices["mode"], cobra.ShellCompDirectiveNoFileComp),
		"approvals": offering((*control.Client).Approvals, func(a control.Approval) (string, string) {
			return a.ID, a.Summary
		}),
		"grants": offering((*control.Client).Grants, func(g control.Grant) (string, string) {
			return g.ID, g.Description
		}),
		"jobs": offering((*control.Client).Jobs, func(j control.Job) (string, string) { return j.ID, j.Command }),
		"loop": offering((*control.Client).Loops, func(l control.Loop) (string, string) {
			return l.ID, l.ProjectDir
		}),
		"workflow": offering((*control.Client).Workflows, func(w control.Workflow) (string, string) {
			return w.ID, w.Name
		}),
		"automation": offering((*control.Client).Rules, func(r control.Rule) (string, string) { return r.ID, r.Name }),
		"plugin": offering((*control.Client).Plugins, func(p control.Plugin) (string, string) {
			return p.Name, p.Description
		}),
		"upstream": offering((*control.Client).Servers, func(s control.Server) (string, string) {
			return s.Name, string(s.State)
		}),
		"recover": offering((*control.Client).Uncertain, func(u control.Uncertain) (string, string) {
			return u.OperationID, u.Summary
		}),
	}
	byFlag := map[string]cobra.CompletionFunc{"client": clients, "tool": tools}

	var visit func(cmd *cobra.Command, group string)
	visit = func(cmd *cobra.Command, group string) {
		complete := byGroup[group]
		if complete != nil && takesArgument(cmd) && cmd.ValidArgs == nil && cmd.Name() != "add" &&
			cmd.Name() != "install" {
			cmd.ValidArgsFunction = func(
				cmd *cobra.Command,
				args []string,
				typed string,
			) ([]cobra.Completion, cobra.ShellCompDirective) {
				if len(args) > 0 {
					return nil, cobra.ShellCompDirectiveNoFileComp
				}
				return complete(cmd, args, typed)
			}
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			complete := byFlag[flag.Name]
			if choices := choicesOf(cmd, flag); choices != nil {
				complete = cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
			}
			if complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // two commands may share a flag
			}
		})
		for _, sub := range cmd.Commands() {
			if cmd == root {
				group = sub.Name()
			}
			visit(sub, group)
		}
	}
	visit(root, "")
	root.InitDefaultCompletionCmd()
}

// takesArgument reads the usage: "revoke NAME" does, and "create --name NAME" does not.
func takesArgument(cmd *cobra.Command) bool {
	_, rest, more := strings.Cut(cmd.Use, " ")
	return more && !strings.HasPrefix(rest, "-")
}

// offering completes from a list of the running Deskhand's. A press of Tab
// starts nothing.
func offering[T any](
	list func(*control.Client, context.Context) ([]T, error),
	describe func(T) (value, about string),
) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
		home, err := offline.Home()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		items, _ := list(socket.Client(home), cmd.Context())
		for _, item := range items {
			value, about := describe(item)
			offers = append(offers, cobra.CompletionWithDesc(value, harmless(about)))
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// harmless keeps of an agent's text what no shell's script could take for code.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || strings.ContainsRune("$`\\\"'(){}<>;&|!*?[]", r) {
			return '_'
		}
		return r
	}, text[:min(len(text), 60)])
}
