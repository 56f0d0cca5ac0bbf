//go:build !headless

package pages

import (
	"context"
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

// preferences is all that the Settings page shows.
type preferences struct {
	control.Settings
	mode    control.Mode
	state   control.State
	version string
}

func (w *Window) fetchPreferences(ctx context.Context) (preferences, error) {
	status, err := w.link.Client.Status(ctx)
	if err != nil {
		return preferences{}, err
	}
	settings, err := w.link.Client.Settings(ctx)
	return preferences{settings, status.Mode, status.State, status.Version}, err
}

func newSettings(w *Window) *page {
	sections := look.Column(20)
	tunnel, refreshTunnel := w.tunnelCard()
	draw := func(p preferences) {
		w.frame.Canvas().Unfocus()
		look.Fill(sections,
			section("General", "", card(w.modeRow(p.mode), w.loginRow(p.Settings))),
			section("Connection", "", card(w.connectionRows(p)...)),
			section("ChatGPT", "", tunnel),
			section("Agents", "", card(w.agentRows(p.Settings)...)),
			section("Deskhand "+p.version, "", card(w.programRows(filepath.Dir(p.ConfigPath))...)),
		)
	}
	return &page{
		subtitle: "Changes are saved in config.json, and hold from the next call.",
		content:  scrollingPage(sections),
		events:   []control.Event{control.EventStatus},
		refresh:  inOrder(refreshTunnel, link.Follow(w.link, w.fetchPreferences, onChange(draw))),
	}
}

func (w *Window) programRows(stateFolder string) []fyne.CanvasObject {
	openFolder := secondaryButton("Open", func() { w.openExternally(stateFolder) })
	openPanel := secondaryButton("Open", w.link.OpenPanel)
	showWelcome := secondaryButton("Show", w.opener(welcomePage))
	quit := secondaryButton("Quit", w.host.Quit)
	return []fyne.CanvasObject{
		cardRow(nil, "State folder", stateFolder, openFolder),
		cardRow(nil, "Web panel",
			"Health, requests and logs in your browser, which works with a screen reader.", openPanel),
		cardRow(nil, "First steps", "Choose a workspace and connect a client.", showWelcome),
		cardRow(nil, "Quit Deskhand", "Closing this window leaves it running in the tray.", quit),
	}
}

func (w *Window) changeSettings(change control.SettingsChange) {
	save := func(ctx context.Context) (control.Settings, error) {
		return w.link.Client.ChangeSettings(ctx, change)
	}
	link.Request(w.link, "save the setting", save, func(control.Settings) { w.clearToast() })
}

func (w *Window) modeRow(mode control.Mode) fyne.CanvasObject {
	return cardRow(nil, "Mode", wording.Modes[mode].Detail, modeChoice(mode, w.link.SetMode))
}

func modeChoice(mode control.Mode, choose func(control.Mode)) fyne.CanvasObject {
	var names []string
	for _, mode := range control.Modes {
		names = append(names, wording.Modes[mode].Name)
	}
	pick := func(index int) {
		choose(control.Modes[index])
	}
	return look.NewSegments(names, slices.Index(control.Modes, mode), pick).Box
}

func (w *Window) loginRow(settings control.Settings) fyne.CanvasObject {
	startAtLogin := look.Switch(settings.StartAtLogin, func(on bool) {
		w.changeSettings(control.SettingsChange{StartAtLogin: &on})
	})
	return cardRow(nil, "Start at login", "Started that way, Deskhand also comes back after a crash.", startAtLogin)
}

const controlWidth = 190

func (w *Window) settingField(value string, change func(string) control.SettingsChange) fyne.CanvasObject {
	return withSaveButton(look.NewField(""), value, func(text string) { w.changeSettings(change(text)) })
}

// withSaveButton gives a field a Save button that shows once the text differs.
func withSaveButton(field *look.Field, value string, submit func(string)) fyne.CanvasObject {
	field.Text, field.OnSubmitted = value, submit
	save := primaryButton("Save", func() { field.OnSubmitted(field.Text) })
	row := look.Row(8, look.Wide(save.MinSize().Width, container.NewStack(save)), look.Wide(controlWidth, field))
	save.Hide()
	field.OnChanged = func(text string) {
		save.Hidden = text == value || text == ""
		row.Refresh()
	}
	return row
}

func (w *Window) connectionRows(settings preferences) []fyne.CanvasObject {
	listen := w.settingField(settings.Listen, func(text string) control.SettingsChange {
		return control.SettingsChange{Listen: text}
	})
	mcp := cardRow(nil, "MCP port", "Where clients connect. Only this computer can reach it.", listen)
	switch {
	case settings.NeedsRestart:
		mcp = cardRow(nil, "MCP port", "Saved. Restart to move there, then reconnect the clients that take a URL.",
			primaryButton("Restart", w.link.Restart), listen)
	case settings.state == control.StateStopped:
		mcp = cardRow(nil, "MCP port", "Where clients connect. It is closed now.",
			primaryButton("Start", w.link.Start), listen)
	}
	panelNote := "The web panel and the control API."
	if settings.NeedsQuit {
		panelNote = "Saved. It moves when you quit Deskhand and start it again."
	}
	panel := w.settingField(settings.PanelListen, func(text string) control.SettingsChange {
		return control.SettingsChange{PanelListen: text}
	})
	requireToken := look.Switch(settings.RequireMCPAuth, func(on bool) {
		w.changeSettings(control.SettingsChange{RequireMCPAuth: &on})
	})
	return []fyne.CanvasObject{
		mcp,
		cardRow(nil, "Panel port", panelNote, panel),
		cardRow(nil, "Require a token",
			"If this is off, any program here may call as one anonymous client, never above Ask mode.",
			requireToken),
	}
}

func (w *Window) agentRows(settings control.Settings) []fyne.CanvasObject {
	profile := &widget.Select{
		Options:   settings.Profiles,
		Selected:  settings.Profile,
		OnChanged: func(name string) { w.changeSettings(control.SettingsChange{Profile: name}) },
	}
	approvalWait := w.settingField(settings.ApprovalWait, func(text string) control.SettingsChange {
		return control.SettingsChange{ApprovalWait: text}
	})
	stopHotkey := w.settingField(settings.StopHotkey, func(text string) control.SettingsChange {
		return control.SettingsChange{StopHotkey: text}
	})
	return []fyne.CanvasObject{
		cardRow(nil, "Tool profile", "Which tools clients are offered. Most see a change only when they next connect.",
			look.Wide(controlWidth, look.Outline(profile))),
		cardRow(nil, "Wait for an answer", "How long a call waits for you before the agent is told to come back.",
			approvalWait),
		cardRow(nil, "Stop hotkey", "Takes the mouse and keyboard away from every agent.", stopHotkey),
	}
}
