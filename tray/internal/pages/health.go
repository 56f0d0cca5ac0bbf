//go:build !headless

package tray

import (
	"cmp"
	"path/filepath"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

func (u *ui) drawHealth(status control.Status) fyne.CanvasObject {
	variant, _ := u.condition()
	health := status.Health
	words := look.Column(2, look.NewText(health.Summary, look.Title))
	if health.Level == control.Healthy && status.State == control.StateRunning {
		health.Detail, health.Action = "", modes[status.Mode].detail
	}
	if health.Copy != nil {
		health.Action = health.Copy.Loses
	}
	if detail := control.Clip(sentence(health.Detail), longest); detail != "" {
		words.Add(look.NewText(detail, look.Body))
	}
	words.Add(look.NewText(cmp.Or(remedyAdvice[health.Remedy], health.Action), look.Aside))
	rows := []fyne.CanvasObject{look.Pad(4, 0, look.Between(
		look.Inset(0, 0, 0, 10, look.Row(0, logo(variant, 46))), look.Middle(words),
		look.Inset(0, gap, 0, 0, look.Row(8, u.healthButtons(status)...))))}

	if waiting := status.WaitingApprovals; waiting > 0 {
		rows = append(rows, entry(emblem(theme.QuestionIcon(), look.Caution),
			look.Count(waiting, "request")+" waiting for you",
			"Nothing runs until you answer.", primary("Answer…", u.approvals.window.Raise)))
	}
	switch input := status.Input; {
	case input.Stopped:
		rows = append(rows, entry(emblem(theme.MediaPauseIcon(), look.Caution), "Input is stopped",
			"No agent can use the mouse or the keyboard until you resume it.", primary("Resume input", u.resumeInput)))
	case input.Driver != "":
		var advice string
		if input.Hotkey != "" {
			advice = input.Hotkey + " stops it from anywhere"
		}
		rows = append(rows, entry(emblem(theme.DesktopIcon(), look.Accent), driving(input), dotted(input.App, advice),
			primary("Stop input", u.stopInput)))
	}
	if status.State == control.StateRunning {
		rows = append(rows, look.Pad(-4, 0, u.endpoint(status.MCPURL)))
	}
	return card(rows...)
}

func (u *ui) endpoint(url string) fyne.CanvasObject {
	return look.Between(look.Inset(0, 0, 0, 8,
		look.Row(0, look.NewText("MCP endpoint", look.Style{Colour: look.Muted}))),
		look.Middle(look.NewLine(url, look.Style{})), quiet(theme.ContentCopyIcon(), func() { u.window.copy(url) }))
}

// remedyAdvice replaces advice that is written for a terminal.
var remedyAdvice = map[control.Remedy]string{
	control.RemedyStart:         "No client can connect until you press Start.",
	control.RemedyChangePort:    "Close the program that holds it and press Start, or choose another port.",
	control.RemedyRecover:       "Look at the evidence, and say what happened.",
	control.RemedyTunnel:        "Deskhand keeps trying. Settings has the tunnel's id, key and log.",
	control.RemedyReviewServers: "The Servers page says more.",
	control.RemedyWorkspaces:    "Connect its drive, or remove the workspace.",
}

func (u *ui) healthButtons(status control.Status) (buttons []fyne.CanvasObject) {
	start := primary("Start", u.start)
	if remedy, ok := map[control.Remedy]*button{
		control.RemedyChangePort: primary("Change port…", u.window.opener(settingsPage)),
		control.RemedyRecover:    primary("Review…", u.window.opener(recoveryPage)),
		control.RemedyEditConfig: primary("Open the file", func() {
			u.reveal(filepath.Join(status.Home, "config.json"))
		}),
		control.RemedyStateFolder:   primary("Open the folder", func() { u.reveal(status.Home) }),
		control.RemedyRestore:       primary("Restore the copy", func() { u.act("restore it", u.client.Restore) }),
		control.RemedyReadLogs:      primary("Show logs", u.window.opener(logsPage)),
		control.RemedyTunnel:        primary("Settings…", u.window.opener(settingsPage)),
		control.RemedyReviewServers: primary("Servers…", u.window.opener(serversPage)),
		control.RemedyWorkspaces:    primary("Workspaces…", u.window.opener(accessPage)),
	}[status.Health.Remedy]; ok {
		buttons = append(buttons, remedy)
		start.Importance = widget.MediumImportance
	}
	if status.State != control.StateRunning {
		return append(buttons, start)
	}
	return append(buttons, withIcon(theme.ViewRefreshIcon(), "Restart", u.restart),
		withIcon(theme.MediaStopIcon(), "Stop", u.stop))
}
