//go:build !headless

package tray

import (
	"cmp"
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

// tunnelCard is the tunnel's part of Settings. Each row is drawn by itself,
// so that a change of state does not wipe what is being typed.
func (u *ui) tunnelCard() (content fyne.CanvasObject, refresh func()) {
	state := container.NewStack()
	id := container.NewStack()
	key := container.NewStack()
	mode := container.NewStack()
	drawState := showing(state, u.tunnelRow)
	drawID := showing(id, u.tunnelIDRow)
	drawKey := showing(key, u.tunnelKeyRow)
	drawMode := showing(mode, u.tunnelModeRow)
	content = card(state, id, key, mode)
	return content, watch(u.link, (*control.Client).Tunnel, changes(func(tunnel control.Tunnel) {
		drawState(tunnel)
		drawID(tunnel.Settings.ID)
		drawKey(tunnel.KeySource)
		drawMode(tunnel.MaxMode)
		content.Refresh()
	}))
}

func (u *ui) changeTunnel(change control.TunnelChange) {
	ask(u.link, "change the tunnel", func(ctx context.Context) (control.Tunnel, error) {
		return u.client.ChangeTunnel(ctx, change)
	},
		func(control.Tunnel) { u.window.tell("", look.Good) })
}

var tunnelColours = map[control.TunnelState]fyne.ThemeColorName{
	control.TunnelOff: look.Muted, control.TunnelDownloading: look.Accent, control.TunnelConnecting: look.Accent,
	control.TunnelReady: look.Good, control.TunnelFailed: look.Bad,
}

func (u *ui) tunnelRow(tunnel control.Tunnel) fyne.CanvasObject {
	const name = "Let ChatGPT in"
	flip := func() { u.changeTunnel(control.TunnelChange{Enabled: new(!tunnel.Enabled)}) }
	if !tunnel.Enabled {
		return entry(nil, name,
			"ChatGPT on the web cannot reach this computer, except through OpenAI's Secure MCP Tunnel.",
			look.Switch(false, func(bool) {
				u.window.confirm(name+"?",
					"Deskhand downloads OpenAI's tunnel client from GitHub, checks it and keeps "+
						"it running. Whoever may use this tunnel in your OpenAI account can then read your "+
						"workspaces, "+
						"and ask for more.", "Turn on", flip)
			}))
	}
	note := cmp.Or(sentence(tunnel.Health.Detail), sentence(tunnel.Warning),
		"ChatGPT can get through, with the tunnel client "+tunnel.ClientVersion+".")
	if tunnel.State == control.TunnelOff {
		note = "It connects when Deskhand is started."
	}
	return entry(nil, name, note, pill(string(tunnel.State), tunnelColours[tunnel.State]),
		tertiary("Log", u.showTunnelLog), look.Switch(true, func(bool) { flip() }))
}

func (u *ui) showTunnelLog() {
	ask(u.link, "read the tunnel's log", func(ctx context.Context) ([]string, error) {
		return u.client.TunnelLog(ctx, shownLines)
	}, func(lines []string) {
		view := listing.NewPlainView()
		u.window.openModal("The tunnel client's log", "Its key and its token are kept out.", view, 520, "Close")
		view.Follow(logSection(lines))
	})
}

func (u *ui) tunnelIDRow(id string) fyne.CanvasObject {
	return entry(nil, "Tunnel id", "From the Tunnels page of OpenAI's platform.",
		saving(look.NewField("tunnel_…"), id, func(text string) { u.changeTunnel(control.TunnelChange{ID: &text}) }))
}

func (u *ui) tunnelKeyRow(source control.KeySource) fyne.CanvasObject {
	const name = "API key"
	switch source {
	case control.KeyFromEnvironment:
		return entry(nil, name, "It comes from CONTROL_PLANE_API_KEY.")
	case control.KeyFromFile:
		return entry(nil, name, "It comes from the key_file in config.json.")
	case control.KeyFromKeyring, control.KeyFromState:
		note := map[bool]string{
			true:  "It is in the keyring.",
			false: "It is in a private file, since no keyring could be used.",
		}[source == control.KeyFromKeyring]
		return entry(nil, name, note,
			secondary("Forget", func() { u.changeTunnel(control.TunnelChange{Key: new("")}) }))
	}
	field := look.NewField("sk-…")
	field.Password = true
	return entry(nil, name, "A key that may use the tunnel. It goes to the keyring.",
		saving(field, "", func(text string) { u.changeTunnel(control.TunnelChange{Key: &text}) }))
}

func (u *ui) tunnelModeRow(highest control.Mode) fyne.CanvasObject {
	return entry(nil, "Highest mode", "ChatGPT gets the stricter of this and Deskhand's mode.",
		modeChoice(highest, func(mode control.Mode) {
			set := func() { u.changeTunnel(control.TunnelChange{MaxMode: mode}) }
			if slices.Index(control.Modes, mode) <= max(slices.Index(control.Modes, highest),
				slices.Index(control.Modes, control.ModeAsk)) {
				set()
				return
			}
			u.window.confirm("Let ChatGPT work in "+modes[mode].name+" mode?",
				modes[mode].detail+" ChatGPT can be used while you are away from this computer.", "Raise it", set)
		}))
}
