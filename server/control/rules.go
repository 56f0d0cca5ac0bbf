package control

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Rule starts a workflow whenever its trigger fires. Its strings are untrusted text.
type Rule struct {
	ID     string `json:"rule_id"`
	Client string `json:"client"`
	Name   string `json:"name"`
	// Trigger is the kind, and When the whole of it in words.
	Trigger  string `json:"trigger"`
	When     string `json:"when"`
	Workflow string `json:"workflow"`
	Enabled  bool   `json:"enabled"`
	// SelfHealing says that a failure triggers it.
	SelfHealing bool `json:"self_healing,omitempty"`
	// Detail says why it is off or cannot fire, or why it last did not.
	Detail string `json:"detail,omitempty"`
	// NotifyOrigin is where it reports each run's end.
	NotifyOrigin   string    `json:"notify_origin,omitempty"`
	Fired          int       `json:"fired"`
	Skipped        int       `json:"skipped,omitempty"`
	LastWorkflowID string    `json:"last_workflow_id,omitempty"`
	LastFiredAt    time.Time `json:"last_fired_at,omitzero"`
	NextAt         time.Time `json:"next_at,omitzero"`
	CreatedAt      time.Time `json:"created_at"`
}

// HookPath is where a rule's webhook is called, on the panel port. Its id follows.
const HookPath = "/hooks/"

// RuleChange turns a rule on or off.
type RuleChange struct {
	Enabled bool `json:"enabled"`
}

// Rules lists every client's rules, oldest first.
func (c *Client) Rules(ctx context.Context) ([]Rule, error) {
	return fetch[[]Rule](ctx, c, http.MethodGet, "/rules", nil)
}

// EnableRule turns a rule on or off. A workflow that it has started goes on.
func (c *Client) EnableRule(ctx context.Context, id string, enabled bool) (Rule, error) {
	return fetch[Rule](ctx, c, http.MethodPatch, "/rules/"+url.PathEscape(id), RuleChange{Enabled: enabled})
}

// DeleteRule removes a rule, and cancels its workflow if that is under way.
func (c *Client) DeleteRule(ctx context.Context, id string) error {
	return c.send(ctx, http.MethodDelete, "/rules/"+url.PathEscape(id), nil)
}
