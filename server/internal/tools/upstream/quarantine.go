package upstream

import (
	"context"
	"fmt"
	"strings"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/tool"
)

type quarantineArgs struct {
	Operation string `json:"operation" enum:"list,inspect,approve"`
	Name      string `json:"name,omitempty" desc:"The server; for inspect and approve."`
}

type toolData struct {
	// Name is left out of a new tool, and a changed one's is as it was approved.
	Name    string           `json:"name,omitempty"`
	State   control.PinState `json:"state"`
	SHA256  string           `json:"sha256"`
	Flagged bool             `json:"flagged,omitempty"`
}

func (ts toolset) planQuarantine(ctx context.Context, call tool.Call, args quarantineArgs) (*tool.Plan, error) {
	if args.Operation == "list" {
		return ts.planList(call, func(s control.Server) bool { return s.Quarantined || s.HeldTools > 0 }), nil
	}
	if err := ts.checkName(call, args.Name); err != nil {
		return nil, err
	}
	tools, err := ts.hub.Tools(ctx, args.Name, true)
	if err != nil {
		return nil, err
	}
	if args.Operation == "approve" {
		return ts.planApprove(args.Name, tools)
	}
	page := tool.Page[toolData]{Items: []toolData{}}
	var held int
	for _, t := range tools {
		data := toolData{State: t.State, SHA256: t.SHA256, Flagged: len(t.Flags) > 0}
		if t.State != control.ToolNew {
			data.Name = t.Server + ":" + t.Name
		}
		if t.State != control.ToolApproved {
			held++
		}
		page.Items = append(page.Items, data)
	}
	summary := fmt.Sprintf("%s has %s, with %d held back", args.Name, tool.Counted(len(tools), "tool", "tools"), held)
	return planRead("Inspect the tools of "+args.Name, &tool.Result{Summary: summary, Data: page}), nil
}

// planApprove leaves out flagged tools. The user can approve those only in the window or on the command line.
func (ts toolset) planApprove(name string, tools []control.ServerTool) (*tool.Plan, error) {
	shown := map[string]string{}
	var diff, pin strings.Builder
	var notes, reads []string
	for _, t := range tools {
		switch {
		case t.State == control.ToolApproved:
		case len(t.Flags) > 0:
			notes = append(notes, fmt.Sprintf("%s stays held back. %s", t.Name, strings.Join(t.Flags, " ")))
		default:
			shown[t.Name] = t.SHA256
			diff.WriteString(t.Diff)
			pin.WriteString(t.SHA256)
			if t.Risk == control.Read {
				reads = append(reads, t.Name)
			}
		}
	}
	switch {
	case len(shown) == 0 && len(notes) > 0:
		return nil, fault.Errorf(fault.Denied, "the tools of %s that are held back are flagged as suspicious", name).
			WithHint("Only the user can approve them, in Deskhand's window or with `deskhand upstream approve %s`.",
				name)
	case len(shown) == 0:
		result := &tool.Result{Summary: "No tool of " + name + " is held back"}
		return planRead("Inspect the tools of "+name, result), nil
	case len(reads) > 0:
		notes = append(notes, "These say that they only read, and will run without asking: "+strings.Join(reads, ", "))
	}
	count := tool.Counted(len(shown), "tool", "tools") + " of"
	approve := func(ctx context.Context) error { return ts.hub.Approve(ctx, name, shown) }
	plan := ts.planAction(tool.Extend, name, "Approve "+count, "The user approved "+count, approve)
	plan.Preview = control.Preview{Diff: diff.String(), Notes: notes}
	plan.ForUserOnly = true
	plan.Pin = pin.String()
	plan.UndoNote = "You can take it back on the Servers page, or with `deskhand upstream quarantine " + name + "`."
	return plan, nil
}
