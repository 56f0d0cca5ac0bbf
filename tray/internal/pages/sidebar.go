//go:build !headless

package pages

import (
	"context"
	"strconv"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/assets"
	"deskhand/server/control"
	"deskhand/tray/internal/link"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/wording"
)

// sidebar lists the pages, over the state of the app.
type sidebar struct {
	content *fyne.Container
	tabs    [welcomePage]tab
	// draw brings the counts and the state up to date.
	draw func()
}

type tab struct {
	title string
	icon  fyne.Resource

	box   *look.Box
	mark  *widget.Icon
	label *look.Text
	count look.Pill
}

var conditionColours = map[assets.Variant]fyne.ThemeColorName{
	assets.Running:   look.Good,
	assets.Stopped:   look.Muted,
	assets.Waiting:   look.Caution,
	assets.Driving:   look.Accent,
	assets.Unhealthy: look.Bad,
}

func newSidebar(w *Window) *sidebar {
	const width = 196
	s := &sidebar{tabs: [...]tab{
		tasksPage:      {title: "Tasks", icon: look.Checklist},
		overviewPage:   {title: "Overview", icon: theme.HomeIcon()},
		clientsPage:    {title: "Clients", icon: look.Plug},
		activityPage:   {title: "Activity", icon: theme.HistoryIcon()},
		jobsPage:       {title: "Jobs", icon: look.Terminal},
		recoveryPage:   {title: "Recovery", icon: theme.ContentUndoIcon()},
		accessPage:     {title: "Access", icon: look.Shield},
		automationPage: {title: "Automation", icon: theme.ViewRefreshIcon()},
		serversPage:    {title: "Servers", icon: theme.StorageIcon()},
		logsPage:       {title: "Logs", icon: theme.ListIcon()},
		settingsPage:   {title: "Settings", icon: theme.SettingsIcon()},
	}}
	brand := look.Row(9, logo(assets.Running, 28),
		look.NewText("Deskhand", look.Style{Size: theme.SizeNameSubHeadingText, Bold: true}))
	tabs := look.Column(1, look.Inset(4, 6, 12, 0, look.Wide(width-30, brand)))
	for name := range welcomePage {
		t := &s.tabs[name]
		t.mark = widget.NewIcon(nil)
		t.label = look.NewText(t.title, look.Style{})
		t.count = look.NewPill()
		caption := look.Row(10, look.Sized(18, 30, t.mark), t.label)
		line := look.Between(caption, look.Row(0), look.Row(0, t.count.Box))
		t.box = look.Patch(look.Clear, look.Inset(0, 10, 0, 6, line))
		tabs.Add(look.Pressable(t.box, w.opener(name)))
	}
	state := container.NewStack()
	column := container.NewBorder(tabs, state, nil, nil)
	s.content = look.Between(nil, look.Band(look.Chrome, look.Pad(12, 12, column)), nil)

	setState := drawInto(state, appState.draw)
	uncertain := s.counter(recoveryPage, look.Caution)
	s.draw = func() {
		variant, headline := w.link.Condition()
		mode := wording.Modes[w.link.Status.Mode].Name + " mode"
		setState(appState{colour: conditionColours[variant], headline: headline, mode: mode})
		uncertain(len(w.host.Uncertain()))
	}
	activeJobs := func(ctx context.Context) (int, error) {
		active, err := w.link.ActiveJobs(ctx)
		return len(active), err
	}
	countJobs := link.Follow(w.link, activeJobs, s.counter(jobsPage, look.Accent))
	countRuns := link.Follow(w.link, w.countRuns, s.counter(automationPage, look.Accent))
	w.counts = map[control.Event]func(){
		control.EventJobs:      countJobs,
		control.EventWorkflows: countRuns,
		control.EventLoops:     countRuns,
		control.EventServers:   link.Follow(w.link, w.countWaitingServers, s.counter(serversPage, look.Caution)),
	}
	return s
}

// appState is what the foot of the sidebar shows.
type appState struct {
	colour         fyne.ThemeColorName
	headline, mode string
}

func (a appState) draw() fyne.CanvasObject {
	dot := look.Sized(8, 8, look.Patch(a.colour, look.Row(0)))
	words := look.Column(0, look.NewLine(a.headline, look.Strong), look.NewLine(a.mode, look.Caption))
	return look.Pad(2, 10, look.Between(look.Inset(0, 4, 0, 10, look.Row(0, dot)), words, nil))
}

// counter returns a function that sets the number on a page's tab.
func (s *sidebar) counter(name pageName, colour fyne.ThemeColorName) func(int) {
	return onChange(func(count int) {
		text := strconv.Itoa(count)
		if count == 0 {
			text = ""
		}
		s.tabs[name].count.Set(text, colour)
		s.tabs[name].box.Refresh()
	})
}

// choose marks a page's tab, and returns its title.
func (s *sidebar) choose(chosen pageName) (title string) {
	for name, t := range s.tabs {
		mark, ink, fill := look.Muted, look.Ink, look.Clear
		if pageName(name) == chosen {
			title = t.title
			mark = look.Accent
			ink = look.Accent
			fill = look.Raised
		}
		t.mark.SetResource(theme.NewColoredResource(t.icon, mark))
		t.label.SetColour(ink)
		t.box.SetFill(fill)
	}
	return title
}

func logo(variant assets.Variant, size float32) fyne.CanvasObject {
	return look.Sized(size, size, canvas.NewImageFromImage(variant.Image(int(3*size))))
}
