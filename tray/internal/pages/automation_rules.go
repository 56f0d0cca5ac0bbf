//go:build !headless

package pages

import (
	"context"
	"fmt"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

func (w *Window) drawAutomationRules(rules []control.Rule) fyne.CanvasObject {
	return cardOr("None yet. An agent can propose one that runs a workflow on a schedule, a file change, a job's end "+
		"or a webhook. You are always asked.",
		rowsOf(rules, w.automationRuleRow)...)
}

func (w *Window) automationRuleRow(rule control.Rule) fyne.CanvasObject {
	var next string
	if !rule.NextAt.IsZero() {
		next = "next at " + formatMinute(rule.NextAt)
	}
	colour := look.Muted
	if rule.Enabled {
		colour = look.Accent
	}
	runs := fmt.Sprintf("runs “%s” %s", rule.Workflow, rule.When)
	detail := joinDots(rule.Client, runs, look.Count(rule.Fired, "run"), next, rule.Detail)
	enabled := look.Switch(rule.Enabled, func(on bool) {
		w.link.Send("switch the rule", func(ctx context.Context) error {
			return link.ErrorOf(w.link.Client.EnableRule(ctx, rule.ID, on))
		})
	})
	deleteButton := flatButton("Delete", func() {
		deleteRule := func() {
			w.link.Send("delete the rule", func(ctx context.Context) error {
				return w.link.Client.DeleteRule(ctx, rule.ID)
			})
		}
		w.confirm("Delete the rule “"+rule.Name+"”?",
			"If its workflow is under way, that is cancelled.", "Delete the rule", deleteRule)
	})
	return cardRow(emblem(theme.ViewRefreshIcon(), colour), rule.Name, detail, enabled, deleteButton)
}

func (w *Window) drawHealing(settings control.Settings) fyne.CanvasObject {
	selfHealing := look.Switch(settings.SelfHealing, func(on bool) {
		w.changeSettings(control.SettingsChange{SelfHealing: &on})
	})
	destructive := look.Switch(settings.SelfHealingDestructive, func(on bool) {
		w.changeSettings(control.SettingsChange{SelfHealingDestructive: &on})
	})
	return card(
		cardRow(nil, "Let rules run on a failure", "A failed job or worse health may start a rule that you have "+
			"allowed: once a minute, and a few times at most.",
			selfHealing),
		cardRow(nil, "Let those run commands and delete",
			"Without this, they only read and make changes that can be undone.",
			destructive))
}
