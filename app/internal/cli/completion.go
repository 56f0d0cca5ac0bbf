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
	"format":      toStrings([]control.ExportFormat{control.JSONL, control.CSV}),
	"mode":        toStrings(control.Modes),
	"max-mode":    toStrings(control.Modes),
	"permissions": toStrings(control.Permissions),
	"severity":    toStrings(control.Severities),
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
	byGroup := argumentCompletions()
	byFlag := map[string]cobra.CompletionFunc{
		"client": byGroup["token"],
		"tool":   byGroup["tools"],
		"to":     completeOperationOfTask,
	}
	var visit func(cmd *cobra.Command, group string)
	visit = func(cmd *cobra.Command, group string) {
		completeArgument(cmd, byGroup[group])
		completeFlags(cmd, byFlag)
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

// argumentCompletions says, for each top-level command, what its subcommands take as their first argument.
func argumentCompletions() map[string]cobra.CompletionFunc {
	token := func(t control.Token) (string, string) { return t.Name, tokenState(t) }
	tool := func(t control.Tool) (string, string) { return t.Name, t.Domain }
	approval := func(a control.Approval) (string, string) { return a.ID, a.Summary }
	grant := func(g control.Grant) (string, string) { return g.ID, g.Description }
	job := func(j control.Job) (string, string) { return j.ID, j.Command }
	loop := func(l control.Loop) (string, string) { return l.ID, l.ProjectDir }
	workflow := func(w control.Workflow) (string, string) { return w.ID, w.Name }
	rule := func(r control.Rule) (string, string) { return r.ID, r.Name }
	plugin := func(p control.Plugin) (string, string) { return p.Name, p.Description }
	upstream := func(s control.Server) (string, string) { return s.Name, string(s.State) }
	uncertain := func(u control.Uncertain) (string, string) { return u.OperationID, u.Summary }
	notice := func(n control.Notice) (string, string) { return n.ID, n.Client }
	task := func(t control.Task) (string, string) { return t.ID, t.Title }
	latestTasks := func(client *control.Client, ctx context.Context) ([]control.Task, error) {
		return client.Tasks(ctx, usualTaskLimit)
	}
	return map[string]cobra.CompletionFunc{
		"mode":       cobra.FixedCompletions(flagChoices["mode"], cobra.ShellCompDirectiveNoFileComp),
		"token":      completeFrom((*control.Client).Tokens, token),
		"call":       completeFrom((*control.Client).Tools, tool),
		"tools":      completeFrom((*control.Client).Tools, tool),
		"approvals":  completeFrom((*control.Client).Approvals, approval),
		"grants":     completeFrom((*control.Client).Grants, grant),
		"jobs":       completeFrom((*control.Client).Jobs, job),
		"loop":       completeFrom((*control.Client).Loops, loop),
		"workflow":   completeFrom((*control.Client).Workflows, workflow),
		"automation": completeFrom((*control.Client).Rules, rule),
		"plugin":     completeFrom((*control.Client).Plugins, plugin),
		"upstream":   completeFrom((*control.Client).Servers, upstream),
		"notices":    completeFrom((*control.Client).Notices, notice),
		"recover":    completeFrom((*control.Client).Uncertain, uncertain),
		"task":       completeFrom(latestTasks, task),
	}
}

// completeOperationOfTask offers the timeline of the task that is the first argument.
func completeOperationOfTask(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	timeline := func(client *control.Client, ctx context.Context) ([]control.TaskOperation, error) {
		review, err := client.Task(ctx, args[0])
		return review.Operations, err
	}
	describe := func(operation control.TaskOperation) (string, string) { return operation.ID, operation.Summary }
	return completeFrom(timeline, describe)(cmd, args, typed)
}

// completeArgument has complete, which may be nil, offer a command's first argument.
func completeArgument(cmd *cobra.Command, complete cobra.CompletionFunc) {
	takesNewName := cmd.Name() == "add" || cmd.Name() == "install"
	if complete == nil || !takesArgument(cmd) || cmd.ValidArgs != nil || takesNewName {
		return
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func completeFlags(cmd *cobra.Command, byFlag map[string]cobra.CompletionFunc) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		complete := byFlag[flag.Name]
		if choices := choicesOf(cmd, flag); choices != nil {
			complete = cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
		}
		if complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // two commands may share a flag
		}
	})
}

// takesArgument reads the usage: "revoke NAME" does, and "create --name NAME" does not.
func takesArgument(cmd *cobra.Command) bool {
	_, rest, more := strings.Cut(cmd.Use, " ")
	return more && !strings.HasPrefix(rest, "-")
}

// completeFrom completes from a list that the running Deskhand gives. Pressing Tab never starts
// Deskhand.
func completeFrom[T any](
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
			offers = append(offers, cobra.CompletionWithDesc(value, shellSafe(about)))
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// shellSafe shortens an agent's text, and replaces the characters that a completion script
// could run as code.
func shellSafe(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || strings.ContainsRune("$`\\\"'(){}<>;&|!*?[]", r) {
			return '_'
		}
		return r
	}, text[:min(len(text), 60)])
}
