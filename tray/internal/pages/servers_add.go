//go:build !headless

package tray

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/dialog"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

const fullRights = "It runs with all your rights."

// typedWord is one of a command line. A backslash is no escape, since Windows paths are full of them.
var (
	typedWord   = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	typedQuotes = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
)

// typedEntry reads the form for a new server. It is false if a line of extras has no name and value.
func typedEntry(name, launch, extras string) (_ control.ServerEntry, ok bool) {
	entry := control.ServerEntry{Name: strings.TrimSpace(name)}
	values := map[string]string{}
	for line := range strings.Lines(extras) {
		if cut := strings.IndexAny(line, "=:"); cut > 0 {
			values[strings.TrimSpace(line[:cut])] = strings.TrimSpace(line[cut+1:])
		} else if strings.TrimSpace(line) != "" {
			return entry, false
		}
	}
	launch = strings.TrimSpace(launch)
	if strings.HasPrefix(launch, "http://") || strings.HasPrefix(launch, "https://") {
		entry.URL, entry.Headers = launch, values
		return entry, true
	}
	for i, word := range typedWord.FindAllString(launch, -1) {
		word = typedQuotes.ReplaceAllString(word, "$1$2")
		if i == 0 {
			entry.Command, entry.Env = word, values
		} else {
			entry.Args = append(entry.Args, word)
		}
	}
	return entry, true
}

func (u *ui) addServer() {
	name := look.NewField("such as github")
	launch := look.NewField("npx -y some-server, or https://…")
	extras := look.NewField("API_KEY=…\nAuthorization: Bearer …")
	extras.MultiLine = true
	var form func()
	next := func() {
		switch entry, ok := typedEntry(name.Text, launch.Text, extras.Text); {
		case !ok:
			u.window.modal.fail("Each line is NAME=value for a variable, or Name: value for a header.")
		case entry.Name == "" || entry.Command+entry.URL == "":
			u.window.modal.fail("It needs a name, and a command or an address.")
		default:
			u.confirmServer(entry, form)
		}
	}
	name.OnSubmitted, launch.OnSubmitted = func(string) {
		u.window.frame.Canvas().Focus(launch)
	}, func(string) { next() }
	form = func() {
		u.window.openModal("Add a server", "Nothing starts until you have seen what will run.", card(
			entry(nil, "Name", "", look.Wide(340, name)),
			entry(nil, "Command or address", "", look.Wide(340, launch)),
			entry(nil, "Variables or headers", "One a line. Secrets go to the keyring.", look.Wide(340, extras)),
		), 0, "Cancel", primary("Continue", next))
		u.window.frame.Canvas().Focus(name)
	}
	form()
}

func (u *ui) confirmServer(entry control.ServerEntry, back func()) {
	warning, sections := fullRights, []listing.Section{
		listing.Value("Program", entry.Command), listing.List("Arguments", entry.Args),
		listing.Notes("Variables", slices.Sorted(maps.Keys(entry.Env))),
	}
	if entry.URL != "" {
		warning, sections = "It gets the arguments of each call to its tools.", []listing.Section{
			listing.Value("Address", entry.URL), listing.Notes("Headers", slices.Sorted(maps.Keys(entry.Headers))),
		}
	}
	u.window.openModal("Add "+entry.Name+"?", warning+" Its tools stay hidden until you approve them.",
		listing.NewView(sections...), 380, "Cancel",
		secondary("Back", back), primary("Add and start", func() {
			ask(u.link, "add the server", func(ctx context.Context) (control.Server, error) {
				return u.client.AddServer(ctx, entry)
			},
				func(control.Server) { u.window.closeModal() })
		}))
}

func (u *ui) importServers() {
	ask(u.link, "look for AI apps", u.fetchApps, func(apps []control.App) {
		apps = slices.DeleteFunc(apps, func(app control.App) bool { return !app.Installed })
		rows := rowsOf(apps, func(app control.App) fyne.CanvasObject {
			return entry(monogram(app.Name, look.Muted), app.Name, app.ConfigPath,
				secondary("Look", func() { u.previewImport(app) }))
		})
		u.window.openModal("Import servers", "Choose the app whose servers to bring over. Its config is only read.",
			container.NewVScroll(look.Column(0, cardOr("No AI app that Deskhand knows is installed.", rows...))),
			float32(200+60*len(apps)), "Cancel")
	})
}

func (u *ui) previewImport(app control.App) {
	send := func(request control.ServerImport, show func([]control.ImportedServer)) {
		ask(u.link, "import from "+app.Name, func(ctx context.Context) ([]control.ImportedServer, error) {
			return u.client.ImportServers(ctx, request)
		}, show)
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
			u.window.openModal(app.Name+" has no server to bring over", "Looked in "+app.ConfigPath, view, 300, "Close")
			return
		}
		u.window.openModal("Import "+look.Count(len(names), "server")+" from "+app.Name+"?",
			"These commands run with all your rights. Their tools stay hidden until you approve them.",
			view, 480, "Cancel", primary("Import and start", func() {
				send(control.ServerImport{App: app.ID, Names: names}, func([]control.ImportedServer) {
					u.window.closeModal()
					u.window.tell("Imported. Take them out of "+app.Name+
						", or it will still call them without asking.", look.Good)
				})
			}))
	})
}

func (u *ui) installPlugin() {
	folder := look.NewField("The plugin's folder")
	folder.OnSubmitted = u.previewPlugin
	browse := secondary("Browse…", func() {
		chooser := dialog.NewFolderOpen(func(chosen fyne.ListableURI, _ error) {
			if chosen != nil {
				folder.SetText(chosen.Path())
			}
		}, u.window.frame)
		u.window.showChooser(chooser)
	})
	u.window.openModal("Install a plugin",
		"It is checked and copied. Nothing starts until you have seen what it asks for.",
		look.Column(0, look.Between(nil, folder, look.Inset(0, 4, 0, 0, browse))), 0, "Cancel",
		primary("Continue", func() { u.previewPlugin(folder.Text) }))
	u.window.frame.Canvas().Focus(folder)
}

func (u *ui) previewPlugin(dir string) {
	send := func(request control.PluginInstall, show func(control.Plugin)) {
		ask(u.link, "install the plugin", func(ctx context.Context) (control.Plugin, error) {
			return u.client.InstallPlugin(ctx, request)
		}, show)
	}
	send(control.PluginInstall{Dir: dir, DryRun: true}, func(p control.Plugin) {
		verb, promise := "Install", "It is confined to what is listed here."
		if p.Replaces {
			verb = "Replace"
		}
		title, unconfined := verb+" "+p.Name+"?", p.WhyNotConfined != ""
		if unconfined {
			verb, promise = verb+" unconfined", "What is listed here is only its own word."
		}
		u.window.openModal(title, promise+" Its tools stay hidden until you approve them.", listing.NewView(
			listing.Value("Runs", p.Launch), listing.Notes("Permissions", p.Notes),
			listing.Notes("It says of itself", present(dotted(p.Version, p.Description))),
			listing.Value(look.Count(p.Files, "file")+", SHA-256", p.SHA256),
		), 520, "Cancel", primary(verb, func() {
			send(control.PluginInstall{
				Dir:        dir,
				SHA256:     p.SHA256,
				Replace:    p.Replaces,
				Unconfined: unconfined,
			}, func(control.Plugin) { u.window.closeModal() })
		}))
		if unconfined {
			u.window.modal.fail(sentence(p.WhyNotConfined) + " " + fullRights)
		}
	})
}
