//go:build !headless

package pages

import (
	"cmp"
	"path/filepath"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

func (w *Window) drawHealth(status control.Status) fyne.CanvasObject {
	variant, _ := w.link.Condition()
	health := status.Health
	words := look.Column(2, look.NewText(health.Summary, look.Title))
	if health.Level == control.Healthy && status.State == control.StateRunning {
		health.Detail, health.Action = "", wording.Modes[status.Mode].Detail
	}
	if health.Copy != nil {
		health.Action = health.Copy.Loses
	}
	if detail := control.Clip(asSentence(health.Detail), maxTextLength); detail != "" {
		words.Add(look.NewText(detail, look.Body))
	}
	words.Add(look.NewText(cmp.Or(remedyAdvice[health.Remedy], health.Action), look.Aside))
	picture := look.Inset(0, 0, 0, 10, look.Row(0, logo(variant, 46)))
	buttons := look.Inset(0, gap, 0, 0, look.Row(8, w.healthButtons(status)...))
	rows := []fyne.CanvasObject{look.Pad(4, 0, look.Between(picture, look.Middle(words), buttons))}

	if waiting := status.WaitingApprovals; waiting > 0 {
		title := look.Count(waiting, "request") + " waiting for you"
		answer := primaryButton("Answer…", w.host.AnswerApprovals)
		mark := emblem(theme.QuestionIcon(), look.Caution)
		rows = append(rows, cardRow(mark, title, "Nothing runs until you answer.", answer))
	}
	if status.Notices > 0 {
		review := primaryButton("Review…", w.host.ReviewDeleted)
		mark := emblem(theme.DeleteIcon(), look.Caution)
		rows = append(rows, cardRow(mark, "Files were deleted while a command ran", "You can put them back.", review))
	}
	input := status.Input
	switch {
	case input.Stopped:
		resume := primaryButton("Resume input", w.link.ResumeInput)
		mark := emblem(theme.MediaPauseIcon(), look.Caution)
		explanation := "No agent can use the mouse or the keyboard until you resume it."
		rows = append(rows, cardRow(mark, "Input is stopped", explanation, resume))
	case input.Driver != "":
		var advice string
		if input.Hotkey != "" {
			advice = input.Hotkey + " stops it from anywhere"
		}
		stop := primaryButton("Stop input", w.link.StopInput)
		mark := emblem(theme.DesktopIcon(), look.Accent)
		rows = append(rows, cardRow(mark, wording.Driving(input), joinDots(input.App, advice), stop))
	}
	if status.State == control.StateRunning {
		rows = append(rows, look.Pad(-4, 0, w.endpoint(status.MCPURL)))
	}
	return card(rows...)
}

func (w *Window) endpoint(url string) fyne.CanvasObject {
	label := look.Inset(0, 0, 0, 8, look.Row(0, look.NewText("MCP endpoint", look.Style{Colour: look.Muted})))
	copyButton := bareIconButton(theme.ContentCopyIcon(), func() { w.copyToClipboard(url) })
	return look.Between(label, look.Middle(look.NewLine(url, look.Style{})), copyButton)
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

func (w *Window) healthButtons(status control.Status) (buttons []fyne.CanvasObject) {
	start := primaryButton("Start", w.link.Start)
	if remedy := w.remedyButton(status); remedy != nil {
		buttons = append(buttons, remedy)
		start.Importance = widget.MediumImportance
	}
	if status.State != control.StateRunning {
		return append(buttons, start)
	}
	restart := iconButton(theme.ViewRefreshIcon(), "Restart", w.link.Restart)
	stop := iconButton(theme.MediaStopIcon(), "Stop", w.host.Stop)
	return append(buttons, restart, stop)
}

// remedyButton leads to where the health problem can be mended, or is nil.
func (w *Window) remedyButton(status control.Status) *button {
	switch status.Health.Remedy {
	case control.RemedyChangePort:
		return primaryButton("Change port…", w.opener(settingsPage))
	case control.RemedyRecover:
		return primaryButton("Review…", w.opener(recoveryPage))
	case control.RemedyEditConfig:
		return primaryButton("Open the file", func() { w.openExternally(filepath.Join(status.Home, "config.json")) })
	case control.RemedyStateFolder:
		return primaryButton("Open the folder", func() { w.openExternally(status.Home) })
	case control.RemedyRestore:
		return primaryButton("Restore the copy", func() { w.link.Send("restore it", w.link.Client.Restore) })
	case control.RemedyReadLogs:
		return primaryButton("Show logs", w.opener(logsPage))
	case control.RemedyTunnel:
		return primaryButton("Settings…", w.opener(settingsPage))
	case control.RemedyReviewServers:
		return primaryButton("Servers…", w.opener(serversPage))
	case control.RemedyWorkspaces:
		return primaryButton("Workspaces…", w.opener(accessPage))
	}
	return nil
}
