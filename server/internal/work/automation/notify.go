package automation

import (
	"context"
	"encoding/json"

	"deskhand/server/control"
	"deskhand/server/internal/core/policy"
	"deskhand/server/internal/core/tool"
)

// NotifyTool is the tool through which a rule reports.
const NotifyTool = "send_webhook"

// Notification is the effect of reporting to an origin.
func Notification(origin string) tool.Effect {
	return tool.Effect{Kind: tool.SendInput, Target: origin, Thing: tool.SiteOf(origin)}
}

// report says how a run went, and nothing of what it read or printed.
type report struct {
	RuleID     string                `json:"rule_id"`
	Rule       string                `json:"rule"`
	WorkflowID string                `json:"workflow_id"`
	State      control.WorkflowState `json:"state"`
	StepsDone  int                   `json:"steps_done"`
	StepsTotal int                   `json:"steps_total"`
}

// Rested is told of a workflow that has ended or paused. It does not block.
func (s *Service) Rested(w control.Workflow) {
	if w.RuleID == "" {
		return
	}
	go func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		r, err := s.find("", w.RuleID)
		if err != nil || s.life == nil {
			return
		}
		r.pollSoon() // so that it soon tells its own changes from later ones
		life := s.life
		if r.Spec.NotifyURL != "" && r.Enabled && w.State != control.WorkflowPaused {
			s.working.Go(func() { s.notify(life, r, w) })
		}
	}()
}

func (s *Service) notify(ctx context.Context, r *rule, w control.Workflow) {
	body := report{
		RuleID:     r.ID,
		Rule:       r.Name,
		WorkflowID: w.ID,
		State:      w.State,
		StepsDone:  w.StepsDone,
		StepsTotal: w.StepsTotal,
	}
	args, _ := json.Marshal(struct { // it is plain data
		URL  string `json:"url"`
		Body report `json:"body"`
	}{r.Spec.NotifyURL, body})
	outcome := s.Gate.Run(ctx, tool.Subcall{
		Client: r.Client, Request: tool.Request{Tool: NotifyTool, Args: args, Ceiling: r.Spec.Ceiling},
		Origin: "a rule", Approved: []string{policy.Key(Notification(r.NotifyOrigin))},
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if outcome.Error != nil && r.Enabled {
		r.Detail = "Its last report was not delivered: " + outcome.Error.Message
		_ = s.save(r) // it is logged
	}
}
