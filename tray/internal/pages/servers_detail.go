//go:build !headless

package pages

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
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

const shownLines = 500

// serverDetail shows one server: its tools, its log, or what it runs.
type serverDetail struct {
	window  *Window
	chosen  atomic.Value // the server's name
	tools   []control.ServerTool
	tool    string
	list    *recordList
	content fyne.CanvasObject

	drawServer func(control.Server)
	drawTool   func(control.ServerTool)
	refresh    func()
}

func newServerDetail(w *Window, back func()) *serverDetail {
	d := &serverDetail{window: w}
	d.chosen.Store("")
	head := container.NewStack()
	pane := container.NewStack()
	setup := container.NewStack()
	log := listing.NewPlainView()
	d.list = newRecordList(func() int { return len(d.tools) }, d.record, func(index int) {
		d.tool = d.tools[index].Name
		d.setTools(d.tools)
	})
	panes := look.Shares(gap, []float32{2, 3}, d.list.content, pane)
	d.drawTool = onChange(func(tool control.ServerTool) {
		pane.Hidden = tool.Name == ""
		look.Fill(pane, d.toolPane(tool))
		panes.Refresh()
	})
	tab := 0
	body := container.NewStack(panes)
	tabs := boundSegments(&tab, func() {
		look.Fill(body, []fyne.CanvasObject{panes, log, setup}[tab])
	}, "Tools", "Log", "Setup")
	actions := look.Row(8)
	tabBar := look.Between(look.Row(0, tabs.Box), look.Row(0), actions)
	d.content = fixedPage(look.Under(look.Column(8, head, tabBar), 8, body))
	d.drawServer = onChange(func(server control.Server) {
		look.Fill(head, d.head(server, back))
		look.Fill(actions, d.actions(server)...)
		launch := listing.Value("Runs", server.Launch)
		look.Fill(setup, listing.NewPlainView(launch, listing.Notes("With", server.Notes)))
		d.content.Refresh()
	})
	fetchTools := func(ctx context.Context, name string) ([]control.ServerTool, error) {
		return w.link.Client.ServerTools(ctx, name, false)
	}
	fetchLog := func(ctx context.Context, name string) ([]string, error) {
		return w.link.Client.ServerLog(ctx, name, shownLines)
	}
	showLog := func(lines []string) { log.Follow(logSection(lines)) }
	d.refresh = inOrder(
		link.Follow(w.link, forChosenServer(d, fetchTools), onChange(d.setTools)),
		link.Follow(w.link, forChosenServer(d, fetchLog), onChange(showLog)))
	return d
}

func (d *serverDetail) name() string { return d.chosen.Load().(string) }

// forChosenServer makes a fetch for the chosen server. It gives nothing while none is chosen, or if the
// server refuses.
func forChosenServer[T any](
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
	if next := d.window.nextStep(server); next != nil {
		controls.Add(next)
	}
	controls.Add(d.window.serverSwitch(server))
	health := strings.TrimSpace(asSentence(server.Health.Summary) + " " + asSentence(server.Health.Detail))
	if server.State == control.ServerFailed {
		health += " " + server.Health.Action
	}
	return card(cardRow(look.Row(4, iconButton(theme.NavigateBackIcon(), "All", back)), server.Name, health, controls))
}

func (d *serverDetail) actions(server control.Server) (buttons []fyne.CanvasObject) {
	w, name := d.window, server.Name
	if server.State != control.ServerDisabled {
		restart := w.toServer("restart", name, (*control.Client).RestartServer)
		buttons = append(buttons, iconButton(theme.ViewRefreshIcon(), "Restart", restart))
	}
	remote := server.Kind == control.ServerHTTP || server.Kind == control.ServerSSE
	if remote && server.State == control.ServerConnected {
		buttons = append(buttons, secondaryButton("Log out", w.toServer("log out of", name, (*control.Client).Logout)))
	}
	if server.Tools > 0 {
		buttons = append(buttons, secondaryButton("Quarantine", func() {
			w.confirm("Quarantine "+name+"?",
				"Its tools are hidden from every client until you approve them again.",
				"Quarantine", w.toServer("quarantine", name, (*control.Client).QuarantineServer))
		}))
	}
	loss := "It is taken out of config.json, and its approvals and secrets are forgotten."
	if server.Kind == control.ServerPlugin {
		loss = "Its files and its data are deleted, and its approvals are forgotten."
	}
	return append(buttons, secondaryButton("Remove", func() {
		w.confirm("Remove "+name+"?", loss, "Remove", func() {
			w.link.Send("remove "+name, func(ctx context.Context) error {
				return w.link.Client.RemoveServer(ctx, name)
			})
		})
	}))
}

func (d *serverDetail) setTools(tools []control.ServerTool) {
	var chosen control.ServerTool
	d.tools = heldFirst(tools)
	if len(tools) > 0 {
		index := slices.IndexFunc(d.tools, func(tool control.ServerTool) bool {
			return tool.Name == d.tool
		})
		chosen = d.tools[max(index, 0)]
	}
	d.tool = chosen.Name
	d.drawTool(chosen)
	d.list.refresh(func() fyne.CanvasObject {
		return emptyState(look.Plug, "No tools", "They appear here once the server has listed them.")
	})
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
	// The server can change what this pane shows at any moment, so approval has a dialog that stays fixed.
	review := secondaryButton("Review this one…", func() {
		d.window.askToApprove(tool.Server, []control.ServerTool{tool})
	})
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
	caption := look.NewLine(fmt.Sprintf("%s  ·  SHA-256 %.12s", tool.State, tool.SHA256), look.Caption)
	name := look.NewLine(tool.Name, look.Strong)
	head := look.Between(nil, look.Column(2, name, caption), look.Row(0, review))
	return look.Under(look.Inset(2, 2, 0, 0, head), 4, listing.NewPlainView(sections...))
}
