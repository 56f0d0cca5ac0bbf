//go:build !headless

package pages

import (
	"context"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

func newClients(w *Window) *page {
	found := container.NewStack()
	drawFound := func(apps []control.App) fyne.CanvasObject {
		return section("On this computer",
			"Connect adds Deskhand to the app's config, keeps all else in it, and leaves a backup.",
			w.drawApps(apps))
	}
	return &page{
		subtitle: "The AI apps that may use Deskhand. Each gets a token of its own.",
		content:  scrollingPage(found, section("Any other client", "", card(w.otherClients()...))),
		events:   []control.Event{control.EventClients, control.EventStatus},
		refresh:  link.Follow(w.link, w.fetchApps, drawInto(found, drawFound)),
	}
}

func (w *Window) fetchApps(ctx context.Context) ([]control.App, error) {
	return w.link.Client.Apps(ctx)
}

func (w *Window) drawApps(apps []control.App) fyne.CanvasObject {
	var rows []fyne.CanvasObject
	var absent []string
	for _, app := range apps {
		if app.Installed || app.Connection != control.NotConnected {
			rows = append(rows, w.appRow(app))
		} else {
			absent = append(absent, app.Name)
		}
	}
	installed := cardOr(
		"No AI app that Deskhand knows is installed. Install one and start it once, and it appears here.",
		rows...)
	list := look.Column(8, installed)
	if len(absent) > 0 {
		list.Add(look.NewText("Not found: "+strings.Join(absent, ", ")+".", look.Note))
	}
	return list
}

func (w *Window) appRow(app control.App) fyne.CanvasObject {
	type appAction func(*control.Client, context.Context, string, ...string) (control.AppChange, error)
	change := func(what, done string, act appAction) func() {
		send := func(ctx context.Context) (control.AppChange, error) { return act(w.link.Client, ctx, app.ID) }
		showResult := func(result control.AppChange) {
			sentences := append([]string{app.Name + " is " + done + ".", result.RestartNote}, result.Notes...)
			w.showToast(strings.Join(sentences, " "), look.Good)
		}
		return func() { link.Request(w.link, what+" "+app.Name, send, showResult) }
	}
	connect := change("connect", "connected", (*control.Client).Connect)
	disconnect := secondaryButton("Disconnect", func() {
		w.confirm("Disconnect "+app.Name+"?",
			"This takes Deskhand out of its config, and revokes its token and its grants.",
			"Disconnect", change("disconnect", "disconnected", (*control.Client).Disconnect))
	})
	switch app.Connection {
	case control.Connected:
		seen := lastSeen(app.LastSeen)
		if app.LastSeen.IsZero() {
			seen += ". " + app.RestartNote
		}
		return cardRow(monogram(app.Name, look.Good), app.Name, seen, pill("connected", look.Good), disconnect)
	case control.Outdated:
		return cardRow(monogram(app.Name, look.Caution), app.Name, asSentence(app.Problem),
			pill("outdated", look.Caution),
			disconnect, primaryButton("Reconnect", connect))
	case control.Unreadable:
		return cardRow(monogram(app.Name, look.Bad), app.Name, asSentence(app.Problem),
			pill("unreadable", look.Bad), secondaryButton("Open the file", func() { w.openExternally(app.ConfigPath) }))
	case control.NotConnected:
	}
	preview := flatButton("Preview", func() { w.previewEntry(app, connect) })
	return cardRow(monogram(app.Name, look.Muted), app.Name, app.ConfigPath, preview, primaryButton("Connect", connect))
}

// previewEntry shows what connecting would add to an app's config.
func (w *Window) previewEntry(app control.App, connect func()) {
	fetch := func(ctx context.Context) (control.AppEntry, error) { return w.link.Client.AppEntry(ctx, app.ID) }
	link.Request(w.link, "show the entry", fetch, func(entry control.AppEntry) {
		body := listing.NewPlainView(listing.Text("", entry.Text))
		button := primaryButton("Connect", inOrder(w.closeModal, connect))
		w.openModal("What connecting "+app.Name+" adds", "To "+entry.ConfigPath, body, 420, "Cancel", button)
	})
}

func (w *Window) otherClients() []fyne.CanvasObject {
	copier := func(label string, action func()) fyne.CanvasObject {
		return iconButton(theme.ContentCopyIcon(), label, action)
	}
	return []fyne.CanvasObject{
		cardRow(nil, "Pair by address",
			"Give the client the address alone. It signs in by OAuth, and a pop-up asks you first.",
			copier("Address", func() { w.copyToClipboard(w.link.Status.MCPURL) })),
		cardRow(nil, "Paste a config", "Makes a new client, and copies its mcpServers entry.",
			copier("With a URL", func() { w.CopyClientConfig(control.HTTP) }),
			copier("With a command", func() { w.CopyClientConfig(control.Stdio) })),
	}
}

// CopyClientConfig makes a new client, and copies its config to the clipboard.
func (w *Window) CopyClientConfig(transport control.Transport) {
	create := func(ctx context.Context) (control.ClientConfig, error) {
		return w.link.Client.NewClientConfig(ctx, transport)
	}
	link.Request(w.link, "make a client config", create, func(config control.ClientConfig) {
		// On Windows a notification's text reaches PowerShell unescaped: keep it fixed.
		const copied = "Copied. Paste it into the MCP settings of your client."
		w.app.Clipboard().SetContent(config.Text)
		if w.visible {
			w.showToast(copied, look.Good)
			return
		}
		go w.app.SendNotification(fyne.NewNotification("Deskhand", copied))
	})
}
