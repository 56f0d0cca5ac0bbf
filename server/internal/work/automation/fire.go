package automation

import (
	"encoding/json"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/work/workflow"
)

// event is what {{event.FIELD}} refers to.
type event struct {
	Time     time.Time         `json:"time"`
	Path     string            `json:"path,omitempty"`
	Paths    []string          `json:"paths,omitempty"`
	JobID    string            `json:"job_id,omitempty"`
	Status   control.JobStatus `json:"status,omitempty"`
	ExitCode *int              `json:"exit_code,omitempty"`
	Level    control.Level     `json:"level,omitempty"`
	Summary  string            `json:"summary,omitempty"`
	Body     json.RawMessage   `json:"body,omitempty"`
}

// lineage returns the rules that may have led to what happened in a span of
// time. Nothing shows who changed a file or called a webhook, so every rule
// that was at work then counts, with those that led to it. s.mu is held.
func (s *Service) lineage(from, to time.Time) (ruleIDs []string) {
	for _, id := range s.Workflows.Behind(from, to) {
		if r, err := s.find("", id); err == nil {
			ruleIDs = append(ruleIDs, r.Lineage...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ruleIDs)))
}

// fire starts a rule's workflow if it may, and stores the rule either way. s.mu is held.
func (s *Service) fire(r *rule, e event, lineage []string) (control.Workflow, error) {
	if !r.Enabled || s.life == nil {
		return control.Workflow{}, fault.Errorf(fault.Unavailable, "the rule is off, or Deskhand is stopped")
	}
	if _, err := s.Rules(r.Client); err != nil {
		_ = s.setEnabled(r, false, "Its client may no longer call: "+err.Error()) // it is off, stored or not
		return control.Workflow{}, err
	}
	last, err := s.Workflows.Get("", r.LastWorkflowID)
	busy := err == nil && !last.Over()
	c := circumstances{now: time.Now(), lineage: lineage, busy: busy, healing: s.Healing()}
	if reason := r.whyNotFire(c); reason != "" {
		r.Skipped++
		r.Detail = reason
		_ = s.save(r) // it is logged
		if !r.Enabled {
			s.watch(r)
		}
		return control.Workflow{}, fault.Errorf(fault.Busy, "the rule did not fire. %s", reason)
	}
	// The firing is stored first, so that a crash loses a run rather than repeats one.
	r.noteFiring(c)
	e.Time = r.LastFiredAt
	encoded, err := json.Marshal(e)
	if err == nil {
		err = s.save(r)
	}
	if err != nil {
		return control.Workflow{}, err
	}
	started, err := s.Workflows.Start(workflow.Order{
		Subcall:    tool.Subcall{Client: r.Client, Request: r.limits(c.healing), Barred: Barred},
		Definition: r.Spec.Definition, RuleID: r.ID, Approved: r.Spec.Approved, Event: encoded,
	})
	if err != nil {
		r.Detail = "Its workflow could not start: " + err.Error()
	} else {
		r.LastWorkflowID = started.ID
	}
	_ = s.save(r) // it is logged
	return started, err
}
