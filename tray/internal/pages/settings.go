//go:build !headless

package tray

import (
	"context"
	"path/filepath"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// preferences is all that the Settings page shows.
type preferences struct {
	control.Settings
	mode    control.Mode
	state   control.State
	version string
}

func (u *ui) fetchPreferences(ctx context.Context) (preferences, error) {
	status, err := u.client.Status(ctx)
	if err != nil {
		return preferences{}, err
	}
	settings, err := u.client.Settings(ctx)
	return preferences{settings, status.Mode, status.State, status.Version}, err
}

func newSettings(u *ui) *page {
	sections := look.Column(20)
	tunnel, refreshTunnel := u.tunnelCard()
	return &page{
		subtitle: "Changes are saved in config.json, and hold from the next call.",
		content:  sheet(sections), events: []control.Event{control.EventStatus},
		refresh: all(refreshTunnel, follow(u.link, u.fetchPreferences, changes(func(p preferences) {
			u.window.frame.Canvas().Unfocus()
			look.Fill(sections,
				section("General", "", card(u.modeRow(p.mode), u.loginRow(p.Settings))),
				section("Connection", "", card(u.connectionRows(p)...)),
				section("ChatGPT", "", tunnel),
				section("Agents", "", card(u.agentRows(p.Settings)...)),
				section("Deskhand "+p.version, "", card(
					entry(nil, "State folder", filepath.Dir(p.ConfigPath),
						secondary("Open", func() { u.reveal(filepath.Dir(p.ConfigPath)) })),
					entry(nil, "Web panel",
						"Health, requests and logs in your browser, which works with a screen reader.",
						secondary("Open", u.openPanel)),
					entry(nil, "First steps", "Choose a workspace and connect a client.",
						secondary("Show", u.window.opener(welcomePage))),
					entry(nil, "Quit Deskhand", "Closing this window leaves it running in the tray.",
						secondary("Quit", u.quit)))))
		}))),
	}
}

func (u *ui) change(change control.SettingsChange) {
	ask(u.link, "save the setting", func(ctx context.Context) (control.Settings, error) {
		return u.client.ChangeSettings(ctx, change)
	},
		func(control.Settings) { u.window.tell("", look.Good) })
}

func (u *ui) modeRow(mode control.Mode) fyne.CanvasObject {
	return entry(nil, "Mode", modes[mode].detail, modeChoice(mode, u.setMode))
}

func modeChoice(mode control.Mode, choose func(control.Mode)) fyne.CanvasObject {
	var names []string
	for _, mode := range control.Modes {
		names = append(names, modes[mode].name)
	}
	return look.NewSegments(names, slices.Index(control.Modes, mode), func(index int) {
		choose(control.Modes[index])
	}).Box
}

func (u *ui) loginRow(s control.Settings) fyne.CanvasObject {
	return entry(nil, "Start at login", "Started that way, Deskhand also comes back after a crash.",
		look.Switch(s.StartAtLogin, func(on bool) { u.change(control.SettingsChange{StartAtLogin: &on}) }))
}

const controlWidth = 190

func (u *ui) editable(value string, change func(string) control.SettingsChange) fyne.CanvasObject {
	return saving(look.NewField(""), value, func(text string) { u.change(change(text)) })
}

// saving gives a field a Save button that shows once the text differs.
func saving(field *look.Field, value string, submit func(string)) fyne.CanvasObject {
	field.Text, field.OnSubmitted = value, submit
	save := primary("Save", func() { field.OnSubmitted(field.Text) })
	row := look.Row(8, look.Wide(save.MinSize().Width, container.NewStack(save)), look.Wide(controlWidth, field))
	save.Hide()
	field.OnChanged = func(text string) {
		save.Hidden = text == value || text == ""
		row.Refresh()
	}
	return row
}

func (u *ui) connectionRows(s preferences) []fyne.CanvasObject {
	listen := u.editable(s.Listen, func(text string) control.SettingsChange {
		return control.SettingsChange{Listen: text}
	})
	mcp := entry(nil, "MCP port", "Where clients connect. Only this computer can reach it.", listen)
	switch {
	case s.NeedsRestart:
		mcp = entry(nil, "MCP port", "Saved. Restart to move there, then reconnect the clients that take a URL.",
			primary("Restart", u.restart), listen)
	case s.state == control.StateStopped:
		mcp = entry(nil, "MCP port", "Where clients connect. It is closed now.", primary("Start", u.start), listen)
	}
	panelNote := "The web panel and the control API."
	if s.NeedsQuit {
		panelNote = "Saved. It moves when you quit Deskhand and start it again."
	}
	return []fyne.CanvasObject{
		mcp,
		entry(nil, "Panel port", panelNote,
			u.editable(s.PanelListen, func(text string) control.SettingsChange {
				return control.SettingsChange{PanelListen: text}
			})),
		entry(nil, "Require a token",
			"If this is off, any program here may call as one anonymous client, never above Ask mode.",
			look.Switch(s.RequireMCPAuth, func(on bool) { u.change(control.SettingsChange{RequireMCPAuth: &on}) })),
	}
}

func (u *ui) agentRows(s control.Settings) []fyne.CanvasObject {
	profile := &widget.Select{
		Options:   s.Profiles,
		Selected:  s.Profile,
		OnChanged: func(name string) { u.change(control.SettingsChange{Profile: name}) },
	}
	return []fyne.CanvasObject{
		entry(nil, "Tool profile", "Which tools clients are offered. Most see a change only when they next connect.",
			look.Wide(controlWidth, look.Outline(profile))),
		entry(nil, "Wait for an answer", "How long a call waits for you before the agent is told to come back.",
			u.editable(s.ApprovalWait, func(text string) control.SettingsChange {
				return control.SettingsChange{ApprovalWait: text}
			})),
		entry(nil, "Stop hotkey", "Takes the mouse and keyboard away from every agent.",
			u.editable(s.StopHotkey, func(text string) control.SettingsChange {
				return control.SettingsChange{StopHotkey: text}
			})),
	}
}
