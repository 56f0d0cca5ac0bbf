//go:build !headless

package pages

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
)

const fullRights = "It runs with all your rights."

// typedWord matches one word of a command line. A backslash is no escape, since Windows paths
// are full of them.
var (
	typedWord   = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
	typedQuotes = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
)

// parseServerForm reads the form for a new server. It is false if a line of extras has no name and value.
func parseServerForm(name, launch, extras string) (_ control.ServerEntry, ok bool) {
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

func (w *Window) addServer() {
	name := look.NewField("such as github")
	launch := look.NewField("npx -y some-server, or https://…")
	extras := look.NewField("API_KEY=…\nAuthorization: Bearer …")
	extras.MultiLine = true
	var showForm func()
	next := func() {
		entry, ok := parseServerForm(name.Text, launch.Text, extras.Text)
		switch {
		case !ok:
			w.modal.showProblem("Each line is NAME=value for a variable, or Name: value for a header.")
		case entry.Name == "" || entry.Command+entry.URL == "":
			w.modal.showProblem("It needs a name, and a command or an address.")
		default:
			w.confirmServer(entry, showForm)
		}
	}
	name.OnSubmitted = func(string) { w.frame.Canvas().Focus(launch) }
	launch.OnSubmitted = func(string) { next() }
	showForm = func() {
		fields := card(
			cardRow(nil, "Name", "", look.Wide(340, name)),
			cardRow(nil, "Command or address", "", look.Wide(340, launch)),
			cardRow(nil, "Variables or headers", "One a line. Secrets go to the keyring.", look.Wide(340, extras)),
		)
		w.openModal("Add a server", "Nothing starts until you have seen what will run.", fields, 0, "Cancel",
			primaryButton("Continue", next))
		w.frame.Canvas().Focus(name)
	}
	showForm()
}

func (w *Window) confirmServer(entry control.ServerEntry, back func()) {
	warning := fullRights
	sections := []listing.Section{
		listing.Value("Program", entry.Command),
		listing.List("Arguments", entry.Args),
		listing.Notes("Variables", slices.Sorted(maps.Keys(entry.Env))),
	}
	if entry.URL != "" {
		warning = "It gets the arguments of each call to its tools."
		sections = []listing.Section{
			listing.Value("Address", entry.URL),
			listing.Notes("Headers", slices.Sorted(maps.Keys(entry.Headers))),
		}
	}
	send := func(ctx context.Context) (control.Server, error) { return w.link.Client.AddServer(ctx, entry) }
	add := primaryButton("Add and start", func() {
		link.Request(w.link, "add the server", send, func(control.Server) { w.closeModal() })
	})
	explanation := warning + " Its tools stay hidden until you approve them."
	body := listing.NewView(sections...)
	w.openModal("Add "+entry.Name+"?", explanation, body, 380, "Cancel", secondaryButton("Back", back), add)
}
