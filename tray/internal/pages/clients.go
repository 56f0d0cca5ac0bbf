//go:build !headless

package tray

import (
	"context"
	"fmt"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

func newClients(u *ui) *page {
	found := container.NewStack()
	return &page{
		subtitle: "The AI apps that may use Deskhand. Each gets a token of its own.",
		content:  sheet(found, section("Any other client", "", card(u.otherClients()...))),
		events:   []control.Event{control.EventClients, control.EventStatus},
		refresh: follow(u.link, u.fetchApps, showing(found, func(apps []control.App) fyne.CanvasObject {
			return section("On this computer",
				"Connect adds Deskhand to the app's config, keeps all else in it, and leaves a backup.",
				u.drawApps(apps))
		})),
	}
}

func (u *ui) fetchApps(ctx context.Context) ([]control.App, error) { return u.client.Apps(ctx) }

func (u *ui) drawApps(apps []control.App) fyne.CanvasObject {
	var rows []fyne.CanvasObject
	var absent []string
	for _, app := range apps {
		if app.Installed || app.Connection != control.NotConnected {
			rows = append(rows, u.appRow(app))
		} else {
			absent = append(absent, app.Name)
		}
	}
	list := look.Column(8,
		cardOr("No AI app that Deskhand knows is installed. Install one and start it once, and it appears here.",
			rows...))
	if len(absent) > 0 {
		list.Add(look.NewText("Not found: "+strings.Join(absent, ", ")+".", look.Note))
	}
	return list
}

func (u *ui) appRow(app control.App) fyne.CanvasObject {
	change := func(
		what, done string,
		act func(*control.Client, context.Context, string, ...string) (control.AppChange, error),
	) func() {
		return func() {
			ask(u.link, what+" "+app.Name, func(ctx context.Context) (control.AppChange, error) {
				return act(u.client, ctx, app.ID)
			},
				func(change control.AppChange) {
					u.window.tell(strings.Join(append([]string{
						app.Name + " is " + done + ".", change.RestartNote,
					}, change.Notes...), " "), look.Good)
				})
		}
	}
	connect := change("connect", "connected", (*control.Client).Connect)
	disconnect := secondary("Disconnect", func() {
		u.window.confirm("Disconnect "+app.Name+"?",
			"This takes Deskhand out of its config, and revokes its token and its grants.",
			"Disconnect", change("disconnect", "disconnected", (*control.Client).Disconnect))
	})
	switch app.Connection {
	case control.Connected:
		seen := lastSeen(app.LastSeen)
		if app.LastSeen.IsZero() {
			seen += ". " + app.RestartNote
		}
		return entry(monogram(app.Name, look.Good), app.Name, seen, pill("connected", look.Good), disconnect)
	case control.Outdated:
		return entry(monogram(app.Name, look.Caution), app.Name, sentence(app.Problem), pill("outdated", look.Caution),
			disconnect, primary("Reconnect", connect))
	case control.Unreadable:
		return entry(monogram(app.Name, look.Bad), app.Name, sentence(app.Problem),
			pill("unreadable", look.Bad), secondary("Open the file", func() { u.reveal(app.ConfigPath) }))
	case control.NotConnected:
	}
	preview := tertiary("Preview", func() {
		ask(u.link, "show the entry", func(ctx context.Context) (control.AppEntry, error) {
			return u.client.AppEntry(ctx, app.ID)
		}, func(entry control.AppEntry) {
			u.window.openModal("What connecting "+app.Name+" adds", "To "+entry.ConfigPath,
				listing.NewPlainView(listing.Text("", entry.Text)), 420,
				"Cancel", primary("Connect", all(u.window.closeModal, connect)))
		})
	})
	return entry(monogram(app.Name, look.Muted), app.Name, app.ConfigPath, preview, primary("Connect", connect))
}

// monogram stands in for an app's logo, which is not Deskhand's to ship.
func monogram(name string, colour fyne.ThemeColorName) fyne.CanvasObject {
	words := strings.Fields(name)
	initials := fmt.Sprintf("%.2s", name)
	if len(words) > 1 {
		initials = fmt.Sprintf("%.1s%.1s", words[0], words[1])
	}
	letters := look.NewText(initials, look.Style{Colour: colour, Bold: true})
	return look.Sized(34, 34, look.Patch(look.Soft(colour), container.NewCenter(letters)))
}

func (u *ui) otherClients() []fyne.CanvasObject {
	copier := func(label string, action func()) fyne.CanvasObject {
		return withIcon(theme.ContentCopyIcon(), label, action)
	}
	return []fyne.CanvasObject{
		entry(nil, "Pair by address",
			"Give the client the address alone. It signs in by OAuth, and a pop-up asks you first.",
			copier("Address", func() { u.window.copy(u.status.MCPURL) })),
		entry(nil, "Paste a config", "Makes a new client, and copies its mcpServers entry.",
			copier("With a URL", func() { u.copyConfig(control.HTTP) }),
			copier("With a command", func() { u.copyConfig(control.Stdio) })),
	}
}
