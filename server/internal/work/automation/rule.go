package automation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"deskhand/server/control"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/state/records"
	"deskhand/server/internal/work/workflow"
)

// How often a rule may fire.
const (
	maxPerHour = 300
	// Self-healing waits healingGap between attempts, and begins its count anew after healingQuiet.
	healingGap   = time.Minute
	healingQuiet = time.Hour
)

// Barred is what a rule may not reach, beside what no workflow may. No tool manages tokens, so they need no entry.
var Barred = []string{string(tool.Upstream), "acknowledge_uncertain_operation"}

// Spec is a rule as the user has allowed it. It is stored as JSON.
type Spec struct {
	Trigger     Trigger             `json:"trigger"`
	Definition  workflow.Definition `json:"definition"`
	Approved    workflow.Approved   `json:"approved,omitempty"`
	Ceiling     control.Permission  `json:"ceiling,omitempty"`
	NotifyURL   string              `json:"notify_url,omitempty"`
	MaxAttempts int                 `json:"max_attempts,omitempty"`
	// OperationID is that of the call that made it.
	OperationID string `json:"operation_id"`
}

// rule is stored as JSON, and guarded by its service's lock. Its Spec never changes.
type rule struct {
	control.Rule
	Spec Spec `json:"spec"`
	// SecretHMAC is the signed form of its webhook's secret.
	SecretHMAC string `json:"secret_hmac,omitempty"`

	// Lineage holds the rules that led to its last run, itself too.
	Lineage []string `json:"lineage,omitempty"`
	// Recent are the times at which it fired in the last hour.
	Recent   []int64 `json:"recent,omitempty"`
	Attempts int     `json:"attempts,omitempty"`
	// Since is when it was last turned on. Seen are the jobs that have ended since.
	Since time.Time `json:"since"`
	Seen  []string  `json:"seen,omitempty"`
	// Unwell says that Deskhand was not healthy when the rule last checked.
	Unwell bool `json:"unwell,omitempty"`

	stopWatching context.CancelFunc
	wake         chan struct{}
}

// Healing is the user's two switches.
type Healing struct{ On, Destructive bool }

const healingIsOff = "Self-healing is off. The user can turn it on with `deskhand automation self-healing on`."

// circumstances are what decides whether an event fires a rule.
type circumstances struct {
	now time.Time
	// lineage holds the rules that may have led to the event.
	lineage []string
	// busy says that its last workflow is not over.
	busy    bool
	healing Healing
}

// whyNotFire says why the rule may not fire, if it may not.
func (r *rule) whyNotFire(c circumstances) string {
	r.Recent = slices.DeleteFunc(r.Recent, func(at int64) bool { return c.now.Sub(time.Unix(at, 0)) >= time.Hour })
	if c.now.Sub(r.LastFiredAt) >= healingQuiet {
		r.Attempts = 0
	}
	switch {
	case r.SelfHealing && !c.healing.On:
		return healingIsOff
	case c.busy:
		return "Its last workflow, " + r.LastWorkflowID + ", was not over."
	case slices.Contains(c.lineage, r.ID):
		return "Its own run may have caused the event."
	case len(r.Recent) >= maxPerHour:
		return fmt.Sprintf("It has fired %d times in an hour.", maxPerHour)
	case r.SelfHealing && r.Attempts >= r.Spec.MaxAttempts:
		r.Enabled = false
		return "It turned itself off: the failure came back after " + tool.Counted(r.Attempts, "attempt", "attempts") +
			" to heal it."
	case r.SelfHealing && c.now.Sub(r.LastFiredAt) < healingGap:
		return "Self-healing tries at most once a minute."
	}
	return ""
}

func (r *rule) noteFiring(c circumstances) {
	r.Fired++
	r.Attempts++
	r.LastFiredAt = c.now.UTC().Truncate(time.Millisecond)
	r.Detail = ""
	r.Recent = append(r.Recent, c.now.Unix())
	r.Lineage = append(slices.Clone(c.lineage), r.ID)
}

// limits keep self-healing from destructive steps without their own switch.
func (r *rule) limits(healing Healing) tool.Request {
	if r.SelfHealing && !healing.Destructive && r.Spec.Ceiling != control.Read {
		return tool.Request{Ceiling: control.Write, CeilingOf: "self-healing without its switch for destructive steps"}
	}
	return tool.Request{Ceiling: r.Spec.Ceiling}
}

// Facts implements records.Record. A rule is never over: it stays until it is deleted.
func (r *rule) Facts() records.Facts { return records.Facts{ID: r.ID, Client: r.Client} }
