package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"deskhand/server/control"
)

func (c *cli) automationCommand() *cobra.Command {
	list := c.stateCommand("list", "List the rules", cobra.NoArgs, c.listRules)
	setEnabled := func(on bool) action {
		return func(ctx context.Context, client *control.Client, args []string) error {
			rule, err := client.EnableRule(ctx, args[0], on)
			if err != nil {
				return err
			}
			return show(c, rule, func() { c.say("The rule %q is %s.", rule.Name, onOrOff(on)) })
		}
	}
	remove := c.stateCommand("delete ID", "Delete a rule, and cancel its workflow", cobra.ExactArgs(1), c.deleteRule)
	return group("automation", "See and stop the rules that start workflows", list,
		c.stateCommand("enable ID", "Turn a rule on", cobra.ExactArgs(1), setEnabled(true)),
		c.stateCommand("disable ID", "Turn a rule off", cobra.ExactArgs(1), setEnabled(false)),
		remove, c.selfHealingCommand())
}

func (c *cli) deleteRule(ctx context.Context, client *control.Client, args []string) error {
	if err := client.DeleteRule(ctx, args[0]); err != nil {
		return err
	}
	return c.done("Deleted %s.", args[0])
}

func (c *cli) listRules(ctx context.Context, client *control.Client, _ []string) error {
	rules, err := client.Rules(ctx)
	if err != nil {
		return err
	}
	row := func(rule control.Rule) []string {
		if rule.Detail != "" {
			rule.When += ". " + rule.Detail
		}
		return []string{
			rule.ID, onOrOff(rule.Enabled), strconv.Itoa(rule.Fired), formatTime(rule.LastFiredAt, "-"),
			rule.Client, rule.Name, rule.When,
		}
	}
	return showList(c, rules, "There are no rules.", "ID STATE RUNS LAST CLIENT NAME WHEN", row)
}

func (c *cli) selfHealingCommand() *cobra.Command {
	var destructive bool
	run := func(ctx context.Context, client *control.Client, args []string) error {
		settings, err := client.Settings(ctx)
		if err == nil && len(args) > 0 {
			on := args[0] == "on"
			settings, err = client.ChangeSettings(ctx, control.SettingsChange{
				SelfHealing:            &on,
				SelfHealingDestructive: new(on && destructive),
			})
		}
		if err != nil {
			return err
		}
		return show(c, settings, func() {
			c.say("Self-healing is %s. Its destructive steps are %s.",
				onOrOff(settings.SelfHealing), onOrOff(settings.SelfHealingDestructive))
		})
	}
	cmd := c.stateCommand("self-healing [on|off]", "Show or set whether rules on a failure may run",
		cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		run)
	cmd.ValidArgs = []string{"on", "off"}
	cmd.Flags().BoolVar(&destructive, "destructive", false, "with on: also let it run commands and delete")
	return cmd
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
