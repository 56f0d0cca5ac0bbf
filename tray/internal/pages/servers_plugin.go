//go:build !headless

package pages

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/dialog"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

func (w *Window) installPlugin() {
	folder := look.NewField("The plugin's folder")
	folder.OnSubmitted = w.previewPlugin
	browse := secondaryButton("Browse…", func() {
		chooser := dialog.NewFolderOpen(func(chosen fyne.ListableURI, _ error) {
			if chosen != nil {
				folder.SetText(chosen.Path())
			}
		}, w.frame)
		w.showChooser(chooser)
	})
	row := look.Column(0, look.Between(nil, folder, look.Inset(0, 4, 0, 0, browse)))
	w.openModal("Install a plugin",
		"It is checked and copied. Nothing starts until you have seen what it asks for.",
		row, 0, "Cancel",
		primaryButton("Continue", func() { w.previewPlugin(folder.Text) }))
	w.frame.Canvas().Focus(folder)
}

func (w *Window) previewPlugin(dir string) {
	send := func(request control.PluginInstall, show func(control.Plugin)) {
		call := func(ctx context.Context) (control.Plugin, error) {
			return w.link.Client.InstallPlugin(ctx, request)
		}
		link.Request(w.link, "install the plugin", call, show)
	}
	send(control.PluginInstall{Dir: dir, DryRun: true}, func(plugin control.Plugin) {
		verb, promise := "Install", "It is confined to what is listed here."
		if plugin.Replaces {
			verb = "Replace"
		}
		title := verb + " " + plugin.Name + "?"
		unconfined := plugin.WhyNotConfined != ""
		if unconfined {
			verb += " unconfined"
			promise = "What is listed here is only its own word."
		}
		body := listing.NewView(
			listing.Value("Runs", plugin.Launch),
			listing.Notes("Permissions", plugin.Notes),
			listing.Notes("It says of itself", wording.ListOf(joinDots(plugin.Version, plugin.Description))),
			listing.Value(look.Count(plugin.Files, "file")+", SHA-256", plugin.SHA256),
		)
		install := primaryButton(verb, func() {
			request := control.PluginInstall{
				Dir:        dir,
				SHA256:     plugin.SHA256,
				Replace:    plugin.Replaces,
				Unconfined: unconfined,
			}
			send(request, func(control.Plugin) { w.closeModal() })
		})
		w.openModal(title, promise+" Its tools stay hidden until you approve them.", body, 520, "Cancel", install)
		if unconfined {
			w.modal.showProblem(asSentence(plugin.WhyNotConfined) + " " + fullRights)
		}
	})
}
