//go:build !headless

package pages

import (
	"cmp"
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

// tunnelCard is the tunnel's part of Settings. Each row is drawn by itself,
// so that a change of state does not wipe what is being typed.
func (w *Window) tunnelCard() (content fyne.CanvasObject, refresh func()) {
	state := container.NewStack()
	id := container.NewStack()
	key := container.NewStack()
	mode := container.NewStack()
	drawState := drawInto(state, w.tunnelRow)
	drawID := drawInto(id, w.tunnelIDRow)
	drawKey := drawInto(key, w.tunnelKeyRow)
	drawMode := drawInto(mode, w.tunnelModeRow)
	content = card(state, id, key, mode)
	draw := func(tunnel control.Tunnel) {
		drawState(tunnel)
		drawID(tunnel.Settings.ID)
		drawKey(tunnel.KeySource)
		drawMode(tunnel.MaxMode)
		content.Refresh()
	}
	return content, link.Watch(w.link, (*control.Client).Tunnel, onChange(draw))
}

func (w *Window) changeTunnel(change control.TunnelChange) {
	send := func(ctx context.Context) (control.Tunnel, error) {
		return w.link.Client.ChangeTunnel(ctx, change)
	}
	link.Request(w.link, "change the tunnel", send, func(control.Tunnel) { w.clearToast() })
}

var tunnelColours = map[control.TunnelState]fyne.ThemeColorName{
	control.TunnelOff:         look.Muted,
	control.TunnelDownloading: look.Accent,
	control.TunnelConnecting:  look.Accent,
	control.TunnelReady:       look.Good,
	control.TunnelFailed:      look.Bad,
}

func (w *Window) tunnelRow(tunnel control.Tunnel) fyne.CanvasObject {
	const name = "Let ChatGPT in"
	flip := func() { w.changeTunnel(control.TunnelChange{Enabled: new(!tunnel.Enabled)}) }
	if !tunnel.Enabled {
		const warning = "Deskhand downloads OpenAI's tunnel client from GitHub, checks it and keeps it running. " +
			"Whoever may use this tunnel in your OpenAI account can then read your workspaces, and ask for more."
		turnOn := look.Switch(false, func(bool) {
			w.confirm(name+"?", warning, "Turn on", flip)
		})
		return cardRow(nil, name,
			"ChatGPT on the web cannot reach this computer, except through OpenAI's Secure MCP Tunnel.",
			turnOn)
	}
	note := cmp.Or(asSentence(tunnel.Health.Detail), asSentence(tunnel.Warning),
		"ChatGPT can get through, with the tunnel client "+tunnel.ClientVersion+".")
	if tunnel.State == control.TunnelOff {
		note = "It connects when Deskhand is started."
	}
	return cardRow(nil, name, note, pill(string(tunnel.State), tunnelColours[tunnel.State]),
		flatButton("Log", w.showTunnelLog), look.Switch(true, func(bool) { flip() }))
}

func (w *Window) showTunnelLog() {
	fetch := func(ctx context.Context) ([]string, error) {
		return w.link.Client.TunnelLog(ctx, shownLines)
	}
	link.Request(w.link, "read the tunnel's log", fetch, func(lines []string) {
		view := listing.NewPlainView()
		w.openModal("The tunnel client's log", "Its key and its token are kept out.", view, 520, "Close")
		view.Follow(logSection(lines))
	})
}

func (w *Window) tunnelIDRow(id string) fyne.CanvasObject {
	field := withSaveButton(look.NewField("tunnel_…"), id, func(text string) {
		w.changeTunnel(control.TunnelChange{ID: &text})
	})
	return cardRow(nil, "Tunnel id", "From the Tunnels page of OpenAI's platform.", field)
}

func (w *Window) tunnelKeyRow(source control.KeySource) fyne.CanvasObject {
	const name = "API key"
	switch source {
	case control.KeyFromEnvironment:
		return cardRow(nil, name, "It comes from CONTROL_PLANE_API_KEY.")
	case control.KeyFromFile:
		return cardRow(nil, name, "It comes from the key_file in config.json.")
	case control.KeyFromKeyring, control.KeyFromState:
		note := "It is in the keyring."
		if source == control.KeyFromState {
			note = "It is in a private file, since no keyring could be used."
		}
		return cardRow(nil, name, note,
			secondaryButton("Forget", func() { w.changeTunnel(control.TunnelChange{Key: new("")}) }))
	}
	field := look.NewField("sk-…")
	field.Password = true
	return cardRow(nil, name, "A key that may use the tunnel. It goes to the keyring.",
		withSaveButton(field, "", func(text string) { w.changeTunnel(control.TunnelChange{Key: &text}) }))
}

func (w *Window) tunnelModeRow(highest control.Mode) fyne.CanvasObject {
	rank := func(mode control.Mode) int { return slices.Index(control.Modes, mode) }
	choose := func(mode control.Mode) {
		set := func() { w.changeTunnel(control.TunnelChange{MaxMode: mode}) }
		// Only a step up, to a mode above Ask, needs confirming.
		if rank(mode) <= max(rank(highest), rank(control.ModeAsk)) {
			set()
			return
		}
		w.confirm("Let ChatGPT work in "+wording.Modes[mode].Name+" mode?",
			wording.Modes[mode].Detail+" ChatGPT can be used while you are away from this computer.",
			"Raise it", set)
	}
	return cardRow(nil, "Highest mode", "ChatGPT gets the stricter of this and Deskhand's mode.",
		modeChoice(highest, choose))
}
