package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const helpJSONFlag = "help-json"

type commandHelp struct {
	Name     string        `json:"name"`
	Usage    string        `json:"usage"`
	Summary  string        `json:"summary"`
	Choices  []string      `json:"choices,omitempty"` // of its first argument
	Flags    []flagHelp    `json:"flags"`
	Commands []commandHelp `json:"commands,omitempty"`
}

type flagHelp struct {
	Name      string   `json:"name"`
	Shorthand string   `json:"shorthand,omitempty"`
	Type      string   `json:"type"`
	Default   string   `json:"default,omitempty"`
	Required  bool     `json:"required,omitempty"`
	Choices   []string `json:"choices,omitempty"`
	Summary   string   `json:"summary"`
}

// helpJSONFor finds the command that --help-json asks about. It runs before cobra, which would
// first demand the command's arguments.
func helpJSONFor(root *cobra.Command, args []string) (_ *cobra.Command, asked bool) {
	at := slices.Index(args, "--"+helpJSONFlag)
	if at < 0 || slices.Contains(args[:at], "--") {
		return nil, false
	}
	if args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd {
		return nil, false
	}
	cmd, _, err := root.Find(args)
	return cmd, err == nil
}

func describeCommand(cmd *cobra.Command) commandHelp {
	help := commandHelp{Name: cmd.Name(), Summary: cmd.Short, Choices: cmd.ValidArgs}
	add := func(flag *pflag.Flag) {
		_, summary := pflag.UnquoteUsage(flag)
		kind := flag.Value.Type()
		if kind == "func" { // to a caller, a flag that a function parses is a string
			kind = "string"
		}
		help.Flags = append(help.Flags, flagHelp{
			Name:      flag.Name,
			Shorthand: flag.Shorthand,
			Type:      kind,
			Default:   flag.DefValue,
			Required:  flag.Annotations[cobra.BashCompOneRequiredFlag] != nil,
			Choices:   choicesOf(cmd, flag),
			Summary:   summary,
		})
	}
	cmd.LocalFlags().VisitAll(add)
	cmd.InheritedFlags().VisitAll(add)
	help.Usage = cmd.UseLine()
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			help.Commands = append(help.Commands, describeCommand(sub))
		}
	}
	return help
}
