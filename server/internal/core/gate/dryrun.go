package gate

import (
	"strings"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
)

// dryRunResult shows a plan, and what the policy would make of it.
func (p *prepared) dryRunResult() *tool.Result {
	forReal := *p
	forReal.dryRun = false
	decision := p.handle.rules.Decide(forReal.plannedEffects())
	reversibility, _ := forReal.reversibility()
	preview := forReal.preview()
	if decision.Refusal != nil {
		// What lies under a path that is denied is not the client's to see.
		decision.Reasons, preview = []string{decision.Refusal.Message}, control.Preview{}
	}
	if p.plan.ForUserOnly {
		preview = control.Preview{}
	}
	result := &tool.Result{
		Summary: "Dry run; nothing was changed. It would: " + p.plan.Summary,
		Data: struct {
			DryRun        bool                  `json:"dry_run"`
			Decision      string                `json:"decision"`
			Reasons       []string              `json:"reasons,omitempty"`
			Reversibility control.Reversibility `json:"reversibility"`
			Cwd           string                `json:"cwd,omitempty"`
		}{true, decision.Outcome.String(), decision.Reasons, reversibility, preview.Dir},
	}
	for _, text := range []string{
		preview.Diff, preview.Command, strings.Join(preview.Files, "\n"), strings.Join(preview.Notes, "\n"),
	} {
		if text != "" {
			result.Text = append(result.Text, text)
		}
	}
	return result
}
