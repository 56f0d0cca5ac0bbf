//go:build !headless

package pages

import (
	"context"
	"slices"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

func flagSection(subject string, tool control.ServerTool) listing.Section {
	var flags []listing.Entry
	for _, flag := range tool.Flags {
		warning := listing.Entry{Text: subject + ": " + flag, Level: control.Unhealthy}
		flags = append(flags, warning)
	}
	return listing.Log(flags)
}

func heldSections(tool control.ServerTool) []listing.Section {
	name := control.Clip(tool.Name, 60)
	sections := []listing.Section{flagSection(name, tool), listing.Diff(name+", "+string(tool.State), tool.Diff)}
	if tool.Risk == control.Read {
		warning := name + " says that it only reads, so it will run without asking."
		sections = append(sections, listing.Log([]listing.Entry{{Text: warning, Level: control.Degraded}}))
	}
	return sections
}

// heldFirst puts the flagged tools first, then the changed and the new.
func heldFirst(tools []control.ServerTool) []control.ServerTool {
	rank := func(tool control.ServerTool) int {
		if len(tool.Flags) > 0 && tool.State != control.ToolApproved {
			return -1
		}
		return slices.Index([]control.PinState{control.ToolChanged, control.ToolNew, control.ToolApproved}, tool.State)
	}
	return slices.SortedStableFunc(slices.Values(tools), func(a, b control.ServerTool) int { return rank(a) - rank(b) })
}

func (w *Window) reviewTools(name string) {
	fetch := func(ctx context.Context) ([]control.ServerTool, error) {
		return w.link.Client.ServerDiffs(ctx, name)
	}
	link.Request(w.link, "list the tools of "+name, fetch,
		func(held []control.ServerTool) { w.askToApprove(name, heldFirst(held)) })
}

// askToApprove approves exactly what it showed, and the server refuses if that
// has changed since. A flagged tool is approved only by itself.
func (w *Window) askToApprove(name string, tools []control.ServerTool) {
	var sections []listing.Section
	for _, tool := range tools {
		sections = append(sections, heldSections(tool)...)
	}
	clean := slices.DeleteFunc(slices.Clone(tools), func(tool control.ServerTool) bool { return len(tool.Flags) > 0 })
	flagged := len(tools) - len(clean)
	approving := func(chosen []control.ServerTool) func() {
		return func() {
			send := func(ctx context.Context) (control.Server, error) {
				return w.link.Client.ApproveTools(ctx, name, chosen)
			}
			link.Request(w.link, "approve the tools", send, func(control.Server) {
				w.closeModal()
				w.showToast("Approved "+look.Count(len(chosen), "tool")+" of "+name+".", look.Good)
			})
		}
	}
	approve := primaryButton("Approve "+look.Count(len(clean), "tool"), approving(clean))
	warning := "Flagged, and left held back: " + look.Count(flagged, "tool") + ". Details has each by itself."
	approve.Hidden = len(clean) == 0
	if len(tools) == 1 && flagged == 1 {
		approve = secondaryButton("Approve all the same", approving(tools))
		warning = "This tool is flagged. Approve it only if you can see why it says that."
	}
	w.openModal("Review the tools of "+name,
		"An AI may do what these descriptions say. Any later change is held back again.",
		listing.NewView(sections...), 600, "Cancel", approve)
	if flagged > 0 {
		w.modal.showProblem(warning)
	}
}
