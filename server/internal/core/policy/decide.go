package policy

import (
	"path/filepath"
	"slices"

	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
	"deskhand/server/internal/host/fs/fspath"
)

// A pop-up that would make more grants than this offers none: nobody could
// tell what they were agreeing to.
const maxOffered = 8

// Decision is the answer for a whole plan: that of its strictest effect.
type Decision struct {
	Outcome Outcome
	By      Decider
	Refusal *fault.Error

	// Reasons are the sentences that say why it asks.
	Reasons []string
	// Grants would let the same plan through unasked. It is empty if no set
	// of grants can.
	Grants []Grant
	// Workspace is a folder outside that could be opened as one.
	Workspace string
}

// Decide judges all of a plan's effects.
func (r *Rules) Decide(effects []tool.Effect) Decision {
	decision := Decision{By: ByMode}
	allGrantable := true
	var outside []string
	for _, effect := range effects {
		verdict := r.Judge(effect)
		switch verdict.Outcome {
		case Deny:
			return Decision{Outcome: Deny, By: verdict.By, Refusal: verdict.Refusal}
		case Allow:
			if verdict.By != ByMode {
				decision.By = verdict.By
			}
			continue
		case Ask:
		}
		decision.Outcome = Ask
		reason := r.reason(effect, verdict.rule)
		if !slices.Contains(decision.Reasons, reason) && len(decision.Reasons) < maxOffered {
			decision.Reasons = append(decision.Reasons, reason)
		}
		if allGrantable {
			grants := r.offer(effect, verdict.rule)
			decision.Grants = merge(decision.Grants, grants)
			allGrantable = len(grants) > 0
		}
		if verdict.rule == readElsewhere || verdict.rule == changeElsewhere {
			outside = append(outside, r.folderOf(effect))
		}
	}
	if !allGrantable || len(decision.Grants) > maxOffered {
		decision.Grants = nil
	}
	decision.Workspace = r.commonFolder(outside)
	return decision
}

func (r *Rules) reason(effect tool.Effect, rule tool.Rule) string {
	switch {
	case rule.Caution == tool.UndoableChange:
		return "It " + rule.Why + ", and the mode is Ask."
	case effect.OnFile() && (rule == readSecret || rule == runsByItself || rule == changeLinked):
		return "It " + rule.Why + ": " + topmost(effect.Target, rule)
	}
	return "It " + rule.Why + "."
}

// topmost names a whole .git or .ssh once, instead of each file in it.
func topmost(path string, rule tool.Rule) string {
	sensitive := IsSecret
	if rule == runsByItself {
		sensitive = RunsByItself
	}
	for {
		parent := filepath.Dir(path)
		if parent == path || !sensitive(parent) {
			return path
		}
		path = parent
	}
}

// commonFolder returns the folder among folders that holds all the others, or "".
func (r *Rules) commonFolder(folders []string) string {
	if len(folders) == 0 || len(r.Client.Bounds) > 0 {
		return ""
	}
	top := slices.MinFunc(folders, func(a, b string) int { return len(a) - len(b) })
	isOutside := func(folder string) bool { return !fspath.Within(top, folder) }
	if top == "" || slices.ContainsFunc(folders, isOutside) {
		return ""
	}
	return top
}
