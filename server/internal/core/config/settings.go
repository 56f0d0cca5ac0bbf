package config

import (
	"context"
	"os"
	"slices"
	"strconv"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// Path is where the file is, or would be.
func (l *Live) Path() string { return l.path }

// Change saves settings. They are the user's latest choice, so each also
// replaces its flag.
func (l *Live) Change(ctx context.Context, change control.SettingsChange) error {
	proposed := file{
		Listen:       change.Listen,
		PanelListen:  change.PanelListen,
		ApprovalWait: stringOrNumber(change.ApprovalWait),
		StopHotkey:   change.StopHotkey,
	}
	if err := check(proposed, Overrides{Profile: change.Profile}); err != nil {
		return err
	}
	if change.Profile != "" && os.Getenv(profileVariable) != "" {
		return fault.Errorf(fault.Conflict, "the profile is set by %s", profileVariable).
			WithHint("Start Deskhand without that variable.")
	}
	return l.edit(ctx, func(file) (ops []patchOp, _ error) {
		texts := []struct {
			key, value string
			flag       *string
		}{
			{"listen", change.Listen, &l.flags.Listen},
			{"panel_listen", change.PanelListen, &l.flags.PanelListen},
			{"profile", change.Profile, &l.flags.Profile},
			{"approval_wait", change.ApprovalWait, &l.flags.ApprovalWait},
			{"stop_hotkey", change.StopHotkey, new(string)}, // it has no flag
		}
		for _, setting := range texts {
			if setting.value != "" {
				ops = append(ops, patchOp{Op: "add", Path: "/" + setting.key, Value: setting.value})
				*setting.flag = ""
			}
		}
		switches := map[string]*bool{
			"require_mcp_auth":         change.RequireMCPAuth,
			"self_healing":             change.SelfHealing,
			"self_healing_destructive": change.SelfHealingDestructive,
		}
		for key, on := range switches {
			if on != nil {
				ops = append(ops, patchOp{Op: "add", Path: "/" + key, Value: *on})
			}
		}
		return ops, nil
	})
}

// check judges values before they are saved, since a bad file stops the next start.
func check(f file, flags Overrides) error {
	if _, err := build(f, flags); err != nil {
		return fault.Errorf(fault.InvalidArgument, "%v", err)
	}
	return nil
}

// AddDenyRule saves a pattern, unless the file has it.
func (l *Live) AddDenyRule(ctx context.Context, pattern string) error {
	if err := check(file{DenyPaths: []string{pattern}}, Overrides{}); err != nil {
		return err
	}
	return l.edit(ctx, func(f file) ([]patchOp, error) {
		switch {
		case f.DenyPaths == nil:
			return []patchOp{{Op: "add", Path: "/deny_paths", Value: []string{pattern}}}, nil
		case slices.Contains(f.DenyPaths, pattern):
			return nil, nil
		}
		return []patchOp{{Op: "add", Path: "/deny_paths/-", Value: pattern}}, nil
	})
}

// RemoveDenyRule drops a pattern.
func (l *Live) RemoveDenyRule(ctx context.Context, pattern string) error {
	return l.edit(ctx, func(f file) (ops []patchOp, _ error) {
		for i, other := range slices.Backward(f.DenyPaths) {
			if other == pattern {
				ops = append(ops, patchOp{Op: "remove", Path: "/deny_paths/" + strconv.Itoa(i)})
			}
		}
		if len(ops) == 0 {
			return nil, fault.Errorf(fault.NotFound, "there is no deny rule %q", pattern)
		}
		return ops, nil
	})
}
