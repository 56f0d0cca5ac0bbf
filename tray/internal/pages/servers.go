//go:build !headless

package tray

import (
	"context"
	"slices"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
)

// servers is the page of upstream servers and plugins: their list, or one of them.
type servers struct {
	ui     *ui
	all    []control.Server
	slot   *fyne.Container
	list   fyne.CanvasObject
	detail *serverDetail
}

func newServers(u *ui) *page {
	upstreams := container.NewStack()
	plugins := container.NewStack()
	s := &servers{ui: u, list: sheet(
		section("MCP servers", "Their tools get the same pop-ups and activity record as Deskhand's own.", upstreams,
			secondary("Import…", u.importServers), withIcon(theme.ContentAddIcon(), "Add server…", u.addServer)),
		section("Plugins", "Programs that declare what they need. On Linux they can reach nothing else.", plugins,
			withIcon(theme.ContentAddIcon(), "Install plugin…", u.installPlugin)))}
	s.slot, s.detail = container.NewStack(s.list), newServerDetail(u, func() { s.open("") })
	drawing := func(slot *fyne.Container, ifEmpty string) func([]control.Server) {
		return showing(slot, func(some []control.Server) fyne.CanvasObject {
			return cardOr(ifEmpty, rowsOf(some, s.row)...)
		})
	}
	drawUpstreams := drawing(upstreams,
		"None yet. Import those that your AI apps have, or add one by its command or its address.")
	drawPlugins := drawing(plugins, "None yet. A plugin is a folder with a deskhand-plugin.json.")
	return &page{
		subtitle: "Your other MCP servers. No client sees a tool until you have approved it.",
		content:  s.slot, events: []control.Event{control.EventServers, control.EventLog},
		refresh: watch(u.link, (*control.Client).Servers, func(all []control.Server) {
			s.all = all
			drawUpstreams(slices.DeleteFunc(slices.Clone(all), func(server control.Server) bool {
				return server.Kind == control.ServerPlugin
			}))
			drawPlugins(slices.DeleteFunc(slices.Clone(all), func(server control.Server) bool {
				return server.Kind != control.ServerPlugin
			}))
			s.open(s.detail.name())
		}),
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
		line = sentence(server.Health.Detail)
	}
	controls := look.Row(8, pill(word, colour))
	if next := s.ui.nextStep(server); next != nil {
		controls.Add(next)
	}
	controls.Add(secondary("Details", func() { s.open(server.Name) }))
	controls.Add(s.ui.serverSwitch(server))
	return look.Between(look.Inset(0, 0, 0, 8, look.Row(0, monogram(server.Name, colour))),
		look.Middle(look.Column(1, look.NewLine(server.Name, look.Strong), look.NewLine(line, look.Caption))),
		look.Inset(0, gap, 0, 0, controls))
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
func (u *ui) nextStep(server control.Server) fyne.CanvasObject {
	switch {
	case !waitsForUser(server):
		return nil
	case server.State == control.ServerNeedsLogin:
		return primary("Log in", func() { u.logIn(server.Name) })
	}
	return primary("Review…", func() { u.reviewTools(server.Name) })
}

// toServer returns a function that sends the user's choice about one server.
func (u *ui) toServer(
	verb, name string,
	method func(*control.Client, context.Context, string) (control.Server, error),
) func() {
	return func() {
		u.act(verb+" "+name, func(ctx context.Context) error { return errorOf(method(u.client, ctx, name)) })
	}
}

func (u *ui) serverSwitch(server control.Server) fyne.CanvasObject {
	on := server.State != control.ServerDisabled
	flip := u.toServer("enable", server.Name, (*control.Client).EnableServer)
	if on {
		flip = u.toServer("disable", server.Name, (*control.Client).DisableServer)
	}
	return look.Switch(on, func(bool) { flip() })
}

func (u *ui) logIn(name string) {
	ask(u.link, "log in to "+name, func(ctx context.Context) (control.Server, error) {
		login, err := u.client.BeginLogin(ctx, name)
		if err != nil {
			return control.Server{}, err
		}
		u.do(func() { u.window.tell("Go on in your browser.", look.Good) })
		u.reveal(login.URL)
		return u.client.AwaitLogin(ctx, name)
	}, func(control.Server) { u.window.tell("You are logged in to "+name+".", look.Good) })
}

func (u *ui) countWaitingServers(ctx context.Context) (int, error) {
	all, err := u.client.Servers(ctx)
	return len(slices.DeleteFunc(all, func(server control.Server) bool { return !waitsForUser(server) })), err
}
