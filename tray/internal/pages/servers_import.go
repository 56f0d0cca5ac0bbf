//go:build !headless

package pages

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

func (w *Window) importServers() {
	link.Request(w.link, "look for AI apps", w.fetchApps, func(apps []control.App) {
		apps = slices.DeleteFunc(apps, func(app control.App) bool { return !app.Installed })
		rows := rowsOf(apps, func(app control.App) fyne.CanvasObject {
			return cardRow(monogram(app.Name, look.Muted), app.Name, app.ConfigPath,
				secondaryButton("Look", func() { w.previewImport(app) }))
		})
		list := container.NewVScroll(look.Column(0, cardOr("No AI app that Deskhand knows is installed.", rows...)))
		height := float32(200 + 60*len(apps))
		w.openModal("Import servers", "Choose the app whose servers to bring over. Its config is only read.",
			list,
			height, "Cancel")
	})
}

func (w *Window) previewImport(app control.App) {
	send := func(request control.ServerImport, show func([]control.ImportedServer)) {
		call := func(ctx context.Context) ([]control.ImportedServer, error) {
			return w.link.Client.ImportServers(ctx, request)
		}
		link.Request(w.link, "import from "+app.Name, call, show)
	}
	send(control.ServerImport{App: app.ID, DryRun: true}, func(found []control.ImportedServer) {
		var sections []listing.Section
		var names, skipped []string
		for _, server := range found {
			if server.Skipped != "" {
				skipped = append(skipped, server.Name+": "+server.Skipped)
				continue
			}
			names = append(names, server.Name)
			sections = append(sections, listing.Notes(server.Name, append([]string{server.Launch}, server.Notes...)))
		}
		view := listing.NewView(append(sections, listing.Notes("Left out", skipped))...)
		if len(names) == 0 {
			w.openModal(app.Name+" has no server to bring over", "Looked in "+app.ConfigPath, view, 300, "Close")
			return
		}
		start := primaryButton("Import and start", func() {
			imported := func([]control.ImportedServer) {
				w.closeModal()
				advice := "Imported. Take them out of " + app.Name +
					", or it will still call them without asking."
				w.showToast(advice, look.Good)
			}
			send(control.ServerImport{App: app.ID, Names: names}, imported)
		})
		w.openModal("Import "+look.Count(len(names), "server")+" from "+app.Name+"?",
			"These commands run with all your rights. Their tools stay hidden until you approve them.",
			view, 480, "Cancel", start)
	})
}
