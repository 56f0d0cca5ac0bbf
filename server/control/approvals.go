package control

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Preview is what a call will do, in full. All of it is untrusted text:
// pass it through Visible before showing it.
type Preview struct {
	Steps   []string `json:"steps,omitempty"`   // of a workflow, each with its effects indented below it
	Diff    string   `json:"diff,omitempty"`    // unified
	Command string   `json:"command,omitempty"` // the whole command
	Dir     string   `json:"dir,omitempty"`     // where the command runs
	Files   []string `json:"files,omitempty"`   // one line a file, such as "delete /p/a.txt"
	Notes   []string `json:"notes,omitempty"`   // anything else that decides what happens
}

// Reversibility says whether a call can be taken back.
type Reversibility string

// The degrees of reversibility.
const (
	NoChange     Reversibility = "no_change"
	Undoable     Reversibility = "undoable"
	PartlyUndone Reversibility = "partly"
	Irreversible Reversibility = "irreversible"
)

// Approval is a call that waits for the user's answer. What it shows never
// changes, except for Waiting.
type Approval struct {
	ID          string   `json:"id"`
	Client      string   `json:"client"`
	Tool        string   `json:"tool"`
	Summary     string   `json:"summary"`
	Reasons     []string `json:"reasons"`                // why it needs asking
	AgentReason string   `json:"agent_reason,omitempty"` // the agent's own words
	// Origin is what makes the call for the client, such as a workflow.
	Origin string `json:"origin,omitempty"`

	Reversibility Reversibility `json:"reversibility"`
	UndoNote      string        `json:"undo_note"` // the same, as a sentence
	Preview       Preview       `json:"preview"`

	// Grants describes what an answer for an hour or for always would allow
	// from then on. Without any, the call can only be allowed once.
	Grants []string `json:"grants,omitempty"`
	// Workspace is a folder that the answer may add as a workspace.
	Workspace string `json:"workspace,omitempty"`

	// Waiting is false once the agent has stopped waiting. An Allow then
	// holds until it comes back for it.
	Waiting   bool      `json:"waiting"`
	CreatedAt time.Time `json:"created_at"`
	// ExpiresAt is zero for a request that waits until it is answered.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Through gives ", in " and the Origin, to follow the tool's name. It is empty without an Origin.
func (a Approval) Through() string {
	if a.Origin == "" {
		return ""
	}
	return ", in " + a.Origin
}

// Choice is one of the pop-up's buttons.
type Choice string

// The choices.
const (
	AllowOnce   Choice = "once"
	AllowHour   Choice = "hour"
	AllowAlways Choice = "always"
	Deny        Choice = "deny"
)

// Answer is the user's reply to an Approval.
type Answer struct {
	Choice       Choice `json:"choice"`
	Reason       string `json:"reason,omitempty"`        // with Deny: the agent reads it
	AddWorkspace bool   `json:"add_workspace,omitempty"` // with an Allow: take up Approval.Workspace
}

// Approvals lists the calls that wait for an answer, in their turn.
func (c *Client) Approvals(ctx context.Context) ([]Approval, error) {
	return fetch[[]Approval](ctx, c, http.MethodGet, "/approvals", nil)
}

// Answer settles a waiting call. It is not_found if that was done elsewhere.
func (c *Client) Answer(ctx context.Context, id string, answer Answer) error {
	return c.send(ctx, http.MethodPost, "/approvals/"+url.PathEscape(id), answer)
}

// Dismissal denies all that waits. Those clients then cannot ask for a minute.
type Dismissal struct {
	Client string `json:"client,omitempty"` // only this client's
	Reason string `json:"reason,omitempty"` // the agents read it
}

// Dismissed is what came of a Dismissal.
type Dismissed struct {
	Denied int `json:"denied"`
}

// DenyAll denies the waiting calls.
func (c *Client) DenyAll(ctx context.Context, order Dismissal) (Dismissed, error) {
	return fetch[Dismissed](ctx, c, http.MethodPost, "/approvals/deny", order)
}
