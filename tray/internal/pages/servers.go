//go:build !headless

package pages

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
)

// servers is the page of upstream servers and plugins: their list, or one of them.
type servers struct {
	window *Window
	all    []control.Server
	slot   *fyne.Container
	list   fyne.CanvasObject
	detail *serverDetail
}

func newServers(w *Window) *page {
	upstreams := container.NewStack()
	plugins := container.NewStack()
	list := scrollingPage(
		section("MCP servers", "Their tools get the same pop-ups and activity record as Deskhand's own.", upstreams,
			secondaryButton("Import…", w.importServers),
			iconButton(theme.ContentAddIcon(), "Add server…", w.addServer)),
		section("Plugins", "Programs that declare what they need. On Linux they can reach nothing else.", plugins,
			iconButton(theme.ContentAddIcon(), "Install plugin…", w.installPlugin)))
	s := &servers{window: w, list: list}
	s.slot = container.NewStack(s.list)
	s.detail = newServerDetail(w, func() { s.open("") })
	drawing := func(slot *fyne.Container, ifEmpty string) func([]control.Server) {
		return drawInto(slot, func(some []control.Server) fyne.CanvasObject {
			return cardOr(ifEmpty, rowsOf(some, s.row)...)
		})
	}
	drawUpstreams := drawing(upstreams,
		"None yet. Import those that your AI apps have, or add one by its command or its address.")
	drawPlugins := drawing(plugins, "None yet. A plugin is a folder with a deskhand-plugin.json.")
	show := func(all []control.Server) {
		s.all = all
		isPlugin := func(server control.Server) bool { return server.Kind == control.ServerPlugin }
		isUpstream := func(server control.Server) bool { return !isPlugin(server) }
		drawUpstreams(slices.DeleteFunc(slices.Clone(all), isPlugin))
		drawPlugins(slices.DeleteFunc(slices.Clone(all), isUpstream))
		s.open(s.detail.name())
	}
	return &page{
		subtitle: "Your other MCP servers. No client sees a tool until you have approved it.",
		content:  s.slot,
		events:   []control.Event{control.EventServers, control.EventLog},
		refresh:  link.Watch(w.link, (*control.Client).Servers, show),
	}
}

// open shows a server, or the list if there is none of that name.
func (s *servers) open(name string) {
	var server control.Server
	content := s.list
	if index := slices.IndexFunc(s.all, func(server control.Server) bool { return server.Name == name }); index >= 0 {
		server, content = s.all[index], s.detail.content
	}
	s.detail.set(server)
	if s.slot.Objects[0] != content {
		look.Fill(s.slot, content)
	}
}

func (s *servers) row(server control.Server) fyne.CanvasObject {
	word, colour := serverMark(server)
	line := server.Launch
	if server.State == control.ServerFailed {
		line = asSentence(server.Health.Detail)
	}
	controls := look.Row(8, pill(word, colour))
	if next := s.window.nextStep(server); next != nil {
		controls.Add(next)
	}
	controls.Add(secondaryButton("Details", func() { s.open(server.Name) }))
	controls.Add(s.window.serverSwitch(server))
	mark := look.Inset(0, 0, 0, 8, look.Row(0, monogram(server.Name, colour)))
	words := look.Column(1, look.NewLine(server.Name, look.Strong), look.NewLine(line, look.Caption))
	return look.Between(mark, look.Middle(words), look.Inset(0, gap, 0, 0, controls))
}

func serverMark(server control.Server) (word string, colour fyne.ThemeColorName) {
	switch {
	case server.State == control.ServerDisabled:
		return "off", look.Muted
	case server.State == control.ServerFailed:
		return "failed", look.Bad
	case server.State == control.ServerNeedsLogin:
		return "needs login", look.Caution
	case server.State == control.ServerConnecting:
		return "connecting", look.Accent
	case server.Quarantined:
		return "quarantined", look.Caution
	case server.HeldTools > 0:
		return look.Count(server.HeldTools, "tool") + " held back", look.Caution
	}
	return look.Count(server.Tools, "tool"), look.Good
}

// waitsForUser reports whether a server has a nextStep.
func waitsForUser(server control.Server) bool {
	return server.State == control.ServerNeedsLogin || server.HeldTools > 0 && server.State != control.ServerDisabled
}

// nextStep is the button for what a server waits for, or nil.
func (w *Window) nextStep(server control.Server) fyne.CanvasObject {
	switch {
	case !waitsForUser(server):
		return nil
	case server.State == control.ServerNeedsLogin:
		return primaryButton("Log in", func() { w.logIn(server.Name) })
	}
	return primaryButton("Review…", func() { w.reviewTools(server.Name) })
}

// serverAction is a method of the client that acts on one server.
type serverAction func(*control.Client, context.Context, string) (control.Server, error)

// toServer returns a function that sends the user's choice about one server.
func (w *Window) toServer(verb, name string, method serverAction) func() {
	return func() {
		w.link.Send(verb+" "+name, func(ctx context.Context) error {
			return link.ErrorOf(method(w.link.Client, ctx, name))
		})
	}
}

func (w *Window) serverSwitch(server control.Server) fyne.CanvasObject {
	on := server.State != control.ServerDisabled
	flip := w.toServer("enable", server.Name, (*control.Client).EnableServer)
	if on {
		flip = w.toServer("disable", server.Name, (*control.Client).DisableServer)
	}
	return look.Switch(on, func(bool) { flip() })
}

func (w *Window) logIn(name string) {
	send := func(ctx context.Context) (control.Server, error) {
		login, err := w.link.Client.BeginLogin(ctx, name)
		if err != nil {
			return control.Server{}, err
		}
		w.link.Do(func() { w.showToast("Go on in your browser.", look.Good) })
		w.openExternally(login.URL)
		return w.link.Client.AwaitLogin(ctx, name)
	}
	link.Request(w.link, "log in to "+name, send, func(control.Server) {
		w.showToast("You are logged in to "+name+".", look.Good)
	})
}

func (w *Window) countWaitingServers(ctx context.Context) (int, error) {
	all, err := w.link.Client.Servers(ctx)
	return len(slices.DeleteFunc(all, func(server control.Server) bool { return !waitsForUser(server) })), err
}
