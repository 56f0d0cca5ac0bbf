//go:build !headless

package tray

import (
	"cmp"
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// overview is the first page: health, the endpoint, the mode and workspaces.
// It has all that the menu has, for desktops without a tray.
type overview struct {
	ui    *ui
	cards *fyne.Container
	drawn overviewState
}

// overviewState is what the page depends on. Status changes with every call,
// and drawing anew would take a button from under a click.
type overviewState struct {
	health             control.Health
	state              control.State
	mode               control.Mode
	url, workspaces    string
	waiting, uncertain int
}

func newOverview(u *ui) *overview { return &overview{ui: u, cards: look.Column(12)} }

func (o *overview) page() page {
	return page{
		title: "Overview", subtitle: "What agents can reach, and how much they may do unasked.",
		icon: theme.HomeIcon(), content: container.NewVScroll(o.cards), refresh: o.draw,
	}
}

func (o *overview) draw() {
	u := o.ui
	state := overviewState{
		health: u.status.Health, state: u.status.State, mode: u.status.Mode, url: u.status.MCPURL,
		waiting: len(u.approvals.queue), uncertain: len(u.recovery.uncertain),
	}
	for _, workspace := range u.status.Workspaces {
		state.workspaces += workspaceLabel(workspace) + "\x00"
	}
	if state != o.drawn {
		o.drawn = state
		o.cards.Objects = []fyne.CanvasObject{card(o.health()), card(o.access()...), card(o.workspaces()...)}
		o.cards.Refresh()
	}
}

func card(rows ...fyne.CanvasObject) fyne.CanvasObject {
	column := look.Column(0)
	for i, row := range rows {
		if i > 0 {
			column.Add(widget.NewSeparator())
		}
		column.Add(look.Pad(11, 16, row))
	}
	return look.Card(look.Pad(1, 1, column))
}

// setting is a name over its explanation, with controls to the right.
func setting(name, explanation string, controls ...fyne.CanvasObject) fyne.CanvasObject {
	return look.Between(nil, look.Column(1, look.NewText(name, look.Strong), look.NewText(explanation, look.Aside)), look.Row(8, controls...))
}

func primary(button *widget.Button) *widget.Button {
	button.Importance = widget.HighImportance
	return button
}

func (o *overview) health() fyne.CanvasObject {
	u, health := o.ui, o.ui.status.Health
	variant, headline := u.condition()
	if health.Level != control.Healthy {
		headline = health.Summary
	} else if u.status.State == control.StateRunning {
		health.Action = cmp.Or(health.Action, "Clients can connect, and all is well.")
	}
	words := look.Column(3, look.NewText(headline, look.Title))
	if health.Detail != "" {
		detail, _ := look.Shorten(health.Detail, 600)
		words.Add(look.NewText(detail, look.Body))
	}
	words.Add(look.NewText(health.Action, look.Aside))
	var buttons []fyne.CanvasObject
	if len(u.recovery.uncertain) > 0 {
		buttons = append(buttons, primary(widget.NewButton("Review…", u.recovery.review)))
	}
	if u.status.State == control.StateRunning {
		buttons = append(buttons,
			widget.NewButtonWithIcon("Restart", theme.ViewRefreshIcon(), u.restart),
			widget.NewButtonWithIcon("Stop", theme.MediaStopIcon(), u.stop))
	} else {
		buttons = append(buttons, primary(widget.NewButtonWithIcon("Start", theme.MediaPlayIcon(), u.start)))
	}
	mark := container.New(layout.NewCustomPaddedLayout(0, 0, 0, 10), look.Sized(46, 46, canvas.NewImageFromResource(icon(variant))))
	return look.Pad(4, 0, look.Between(mark, words, look.Row(8, buttons...)))
}

func (o *overview) access() []fyne.CanvasObject {
	u := o.ui
	byURL := widget.NewButtonWithIcon("URL config", theme.ContentCopyIcon(), func() { u.copyConfig(control.HTTP) })
	byCommand := widget.NewButtonWithIcon("Command config", theme.ContentCopyIcon(), func() { u.copyConfig(control.Stdio) })
	if u.status.State != control.StateRunning {
		byURL.Disable()
	}
	choices := look.Row(4)
	for _, mode := range control.Modes {
		button := widget.NewButton(modes[mode].name, func() { u.setMode(mode) })
		if mode == u.status.Mode {
			primary(button)
		}
		choices.Add(button)
	}
	return []fyne.CanvasObject{
		setting("Connect a client", cmp.Or(u.status.MCPURL, "The port is closed."), byURL, byCommand),
		setting("Mode", modeLabel(u.status.Mode)+".", choices),
	}
}

func (o *overview) workspaces() []fyne.CanvasObject {
	u := o.ui
	explanation := "Folders that agents may read and work in."
	add := widget.NewButtonWithIcon("Add workspace…", theme.ContentAddIcon(), u.addWorkspace)
	if len(u.status.Workspaces) == 0 {
		explanation = "None yet. Add a project's folder, and agents can work there without asking for each file."
		primary(add)
	}
	rows := []fyne.CanvasObject{setting("Workspaces", explanation, add)}
	for _, workspace := range u.status.Workspaces {
		remove := &widget.Button{Text: "Remove", Importance: widget.LowImportance, OnTapped: func() {
			u.act("remove the workspace", func(ctx context.Context) error { return u.client.RemoveWorkspace(ctx, workspace.Path) })
		}}
		name := look.Fact(theme.FolderIcon(), look.Muted, look.NewText(workspaceLabel(workspace), look.Body))
		rows = append(rows, look.Between(nil, name, look.Pad(-8, 0, look.Row(0, remove))))
	}
	return rows
}

func workspaceLabel(workspace control.Workspace) string {
	if workspace.ReadOnly {
		return workspace.Path + " (read only)"
	}
	return workspace.Path
}
