//go:build !headless

package tray

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

const shownLines = 500

// serverDetail shows one server: its tools, its log, or what it runs.
type serverDetail struct {
	ui      *ui
	chosen  atomic.Value // the server's name
	tools   []control.ServerTool
	tool    string
	list    *records
	content fyne.CanvasObject

	drawServer func(control.Server)
	drawTool   func(control.ServerTool)
	refresh    func()
}

func newServerDetail(u *ui, back func()) *serverDetail {
	d := &serverDetail{ui: u}
	d.chosen.Store("")
	head := container.NewStack()
	pane := container.NewStack()
	setup := container.NewStack()
	log := listing.NewPlainView()
	d.list = newRecords(func() int { return len(d.tools) }, d.record, func(index int) {
		d.tool = d.tools[index].Name
		d.setTools(d.tools)
	})
	panes := look.Shares(gap, []float32{2, 3}, d.list.content, pane)
	d.drawTool = changes(func(tool control.ServerTool) {
		pane.Hidden = tool.Name == ""
		look.Fill(pane, d.toolPane(tool))
		panes.Refresh()
	})
	tab := 0
	body := container.NewStack(panes)
	tabs := choice(&tab, func() {
		look.Fill(body, []fyne.CanvasObject{panes, log, setup}[tab])
	}, "Tools", "Log", "Setup")
	actions := look.Row(8)
	d.content = board(look.Under(look.Column(8, head,
		look.Between(look.Row(0, tabs.Box), look.Row(0), actions)), 8, body))
	d.drawServer = changes(func(server control.Server) {
		look.Fill(head, d.head(server, back))
		look.Fill(actions, d.actions(server)...)
		look.Fill(setup, listing.NewPlainView(listing.Value("Runs", server.Launch),
			listing.Notes("With", server.Notes)))
		d.content.Refresh()
	})
	d.refresh = all(
		follow(u.link, about(d, func(ctx context.Context, name string) ([]control.ServerTool, error) {
			return u.client.ServerTools(ctx, name, false)
		}), changes(d.setTools)),
		follow(u.link, about(d, func(ctx context.Context, name string) ([]string, error) {
			return u.client.ServerLog(ctx, name, shownLines)
		}),
			changes(func(lines []string) { log.Follow(logSection(lines)) })))
	return d
}

func (d *serverDetail) name() string { return d.chosen.Load().(string) }

// about fetches something of the chosen server's, which is nothing once that has gone.
func about[T any](
	d *serverDetail,
	fetch func(context.Context, string) ([]T, error),
) func(context.Context) ([]T, error) {
	return func(ctx context.Context) ([]T, error) {
		if d.name() == "" {
			return nil, nil
		}
		items, err := fetch(ctx, d.name())
		if fault.CodeOf(err) != "" { // its health says why
			return nil, nil
		}
		return items, err
	}
}

func logSection(lines []string) listing.Section {
	entries := []listing.Entry{{Text: "(nothing yet)"}}
	if len(lines) > 0 {
		entries = nil
	}
	for _, line := range lines {
		entries = append(entries, readable(line))
	}
	return listing.Log(entries)
}

func (d *serverDetail) set(server control.Server) {
	d.chosen.Store(server.Name)
	d.refresh()
	if server.Name != "" {
		d.drawServer(server)
	}
}

func (d *serverDetail) head(server control.Server, back func()) fyne.CanvasObject {
	word, colour := serverMark(server)
	controls := look.Row(8, pill(word, colour))
	if next := d.ui.nextStep(server); next != nil {
		controls.Add(next)
	}
	controls.Add(d.ui.serverSwitch(server))
	health := strings.TrimSpace(sentence(server.Health.Summary) + " " + sentence(server.Health.Detail))
	if server.State == control.ServerFailed {
		health += " " + server.Health.Action
	}
	return card(entry(look.Row(4, withIcon(theme.NavigateBackIcon(), "All", back)), server.Name, health, controls))
}

func (d *serverDetail) actions(server control.Server) (buttons []fyne.CanvasObject) {
	u, name := d.ui, server.Name
	if server.State != control.ServerDisabled {
		buttons = append(buttons,
			withIcon(theme.ViewRefreshIcon(), "Restart", u.toServer("restart", name, (*control.Client).RestartServer)))
	}
	remote := server.Kind == control.ServerHTTP || server.Kind == control.ServerSSE
	if remote && server.State == control.ServerConnected {
		buttons = append(buttons, secondary("Log out", u.toServer("log out of", name, (*control.Client).Logout)))
	}
	if server.Tools > 0 {
		buttons = append(buttons, secondary("Quarantine", func() {
			u.window.confirm("Quarantine "+name+"?",
				"Its tools are hidden from every client until you approve them again.",
				"Quarantine", u.toServer("quarantine", name, (*control.Client).QuarantineServer))
		}))
	}
	loss := "It is taken out of config.json, and its approvals and secrets are forgotten."
	if server.Kind == control.ServerPlugin {
		loss = "Its files and its data are deleted, and its approvals are forgotten."
	}
	return append(buttons, secondary("Remove", func() {
		u.window.confirm("Remove "+name+"?", loss, "Remove", func() {
			u.act("remove "+name, func(ctx context.Context) error { return u.client.RemoveServer(ctx, name) })
		})
	}))
}

func (d *serverDetail) setTools(tools []control.ServerTool) {
	var chosen control.ServerTool
	d.tools = heldFirst(tools)
	if len(tools) > 0 {
		chosen = d.tools[max(slices.IndexFunc(d.tools, func(tool control.ServerTool) bool {
			return tool.Name == d.tool
		}), 0)]
	}
	d.tool = chosen.Name
	d.drawTool(chosen)
	d.list.refresh(func() fyne.CanvasObject {
		return vacancy(look.Plug, "No tools", "They appear here once the server has listed them.")
	})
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

var riskWords = map[control.Permission]string{
	control.Read:        "says that it only reads",
	control.Write:       "writes",
	control.Destructive: "may be destructive",
}

func (d *serverDetail) record(index int) record {
	tool := d.tools[index]
	row := record{
		title:  tool.Name,
		detail: riskWords[tool.Risk],
		chosen: tool.Name == d.tool,
		icon:   theme.ConfirmIcon(),
		colour: look.Good,
	}
	if tool.State != control.ToolApproved {
		row.icon = theme.QuestionIcon()
		row.colour = look.Caution
		row.flag = string(tool.State)
		row.flagColour = look.Caution
	}
	if len(tool.Flags) > 0 {
		row.icon = theme.WarningIcon()
		row.colour = look.Bad
	}
	return row
}

func (d *serverDetail) toolPane(tool control.ServerTool) fyne.CanvasObject {
	// The pane changes with its server, so approving is done where nothing does.
	review := secondary("Review this one…", func() { d.ui.askToApprove(tool.Server, []control.ServerTool{tool}) })
	review.Hidden = tool.State == control.ToolApproved
	sections := heldSections(tool)
	if review.Hidden {
		var schema bytes.Buffer
		_ = json.Indent(&schema, tool.InputSchema, "", "  ") // it came as JSON
		sections = []listing.Section{
			flagSection("Flags", tool), listing.Text("Description", tool.Description),
			listing.Text("Arguments", schema.String()),
		}
	}
	head := look.Between(nil,
		look.Column(2, look.NewLine(tool.Name, look.Strong),
			look.NewLine(fmt.Sprintf("%s  ·  SHA-256 %.12s", tool.State, tool.SHA256), look.Caption)),
		look.Row(0, review))
	return look.Under(look.Inset(2, 2, 0, 0, head), 4, listing.NewPlainView(sections...))
}

func flagSection(about string, tool control.ServerTool) listing.Section {
	var flags []listing.Entry
	for _, flag := range tool.Flags {
		flags = append(flags, listing.Entry{Text: about + ": " + flag, Level: control.Unhealthy})
	}
	return listing.Log(flags)
}

func heldSections(tool control.ServerTool) []listing.Section {
	name := control.Clip(tool.Name, 60)
	sections := []listing.Section{flagSection(name, tool), listing.Diff(name+", "+string(tool.State), tool.Diff)}
	if tool.Risk == control.Read {
		sections = append(sections,
			listing.Log([]listing.Entry{
				{Text: name + " says that it only reads, so it will run without asking.", Level: control.Degraded},
			}))
	}
	return sections
}

func (u *ui) reviewTools(name string) {
	ask(u.link, "list the tools of "+name, func(ctx context.Context) ([]control.ServerTool, error) {
		return u.client.ServerDiffs(ctx, name)
	},
		func(held []control.ServerTool) { u.askToApprove(name, heldFirst(held)) })
}

// askToApprove approves exactly what it showed, and the server refuses if that
// has changed since. A flagged tool is approved only by itself.
func (u *ui) askToApprove(name string, tools []control.ServerTool) {
	var sections []listing.Section
	for _, tool := range tools {
		sections = append(sections, heldSections(tool)...)
	}
	clean := slices.DeleteFunc(slices.Clone(tools), func(tool control.ServerTool) bool { return len(tool.Flags) > 0 })
	flagged := len(tools) - len(clean)
	approving := func(chosen []control.ServerTool) func() {
		return func() {
			ask(u.link, "approve the tools", func(ctx context.Context) (control.Server, error) {
				return u.client.ApproveTools(ctx, name, chosen)
			},
				func(control.Server) {
					u.window.closeModal()
					u.window.tell("Approved "+look.Count(len(chosen), "tool")+" of "+name+".", look.Good)
				})
		}
	}
	approve := primary("Approve "+look.Count(len(clean), "tool"), approving(clean))
	warning := "Flagged, and left held back: " + look.Count(flagged, "tool") + ". Details has each by itself."
	approve.Hidden = len(clean) == 0
	if len(tools) == 1 && flagged == 1 {
		approve = secondary("Approve all the same", approving(tools))
		warning = "This tool is flagged. Approve it only if you can see why it says that."
	}
	u.window.openModal("Review the tools of "+name,
		"An AI may do what these descriptions say. Any later change is held back again.",
		listing.NewView(sections...), 600, "Cancel", approve)
	if flagged > 0 {
		u.window.modal.fail(warning)
	}
}
