//go:build !headless

package tray

import (
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"

	"deskhand/server/control"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/native"
	"deskhand/tray/internal/prompt"
)

// page is what the window shows beside its sidebar.
type page struct {
	subtitle string
	content  fyne.CanvasObject
	// refresh is called when the page comes into sight and, while it stays
	// there, after each of the events and at each tick.
	refresh func()
	events  []control.Event
	tick    time.Duration
	// draw, if set, is called too, and whenever the status or a queue has changed.
	draw func()
	// find, if set, gets the focus at Ctrl+F.
	find fyne.Focusable
}

// pageName indexes the pages. All before welcomePage are in the sidebar, in this order.
type pageName int

const (
	overviewPage pageName = iota
	clientsPage
	activityPage
	jobsPage
	recoveryPage
	accessPage
	automationPage
	serversPage
	logsPage
	settingsPage
	welcomePage
)

// window is the main window. Its pages are made when they are first opened,
// so that an app that stays in the tray stays small.
type window struct {
	ui             *ui
	frame          fyne.Window
	visible, sized bool

	pages    [welcomePage + 1]*page
	current  pageName
	activity *activity
	modal    *modal
	// counts bring the sidebar's numbers up to date, each at its events.
	counts map[control.Event]func()
	// awaySince is when the user's last absence began, and leftAt when the one under way did.
	awaySince, leftAt time.Time

	sidebar         *sidebar
	head, body      *fyne.Container
	title, subtitle *look.Line
	toast           *fyne.Container
	toasts          int // only the latest may take itself away
}

func newWindow(u *ui) *window {
	w := &window{ui: u, frame: u.app.NewWindow("Deskhand"), awaySince: time.Now().Add(-24 * time.Hour)}
	for _, event := range []control.Event{
		control.EventStatus, control.EventApprovals, control.EventActivity, control.EventLog, control.EventJobs,
		control.EventClients, control.EventServers,
		control.EventWorkflows, control.EventLoops,
	} {
		u.on(func() { w.heard(event) }, event)
	}
	w.frame.SetPadded(false)
	w.frame.SetCloseIntercept(w.close)
	return w
}

func (w *window) build() {
	w.sidebar = newSidebar(w)
	w.title = look.NewLine("", look.Heading)
	w.subtitle = look.NewLine("", look.Style{Colour: look.Muted})
	w.head = look.Inset(16, margin, 10, margin, look.Column(0, w.title, w.subtitle))
	w.body = container.NewStack()
	w.toast = look.Column(0)
	main := container.NewStack(look.Under(w.head, 0, w.body), container.NewBorder(nil, w.toast, nil, nil))
	w.frame.SetContent(container.NewStack(look.Sized(820, 420, container.NewStack()),
		look.Between(w.sidebar.content, main, nil)))

	surface := w.frame.Canvas()
	shortcut := func(key fyne.KeyName, action func()) {
		surface.AddShortcut(&desktop.CustomShortcut{
			KeyName:  key,
			Modifier: fyne.KeyModifierShortcutDefault,
		}, func(fyne.Shortcut) { action() })
	}
	for name := range welcomePage {
		shortcut(fyne.KeyName(rune('0'+(name+1)%10)), w.opener(name))
	}
	shortcut(fyne.KeyW, w.close)
	shortcut(fyne.KeyF, func() { surface.Focus(w.pages[w.current].find) })
	surface.SetOnTypedKey(func(key *fyne.KeyEvent) {
		if key.Name == fyne.KeyEscape {
			w.closeModal()
		}
	})
	w.frame.SetOnDropped(func(_ fyne.Position, dropped []fyne.URI) {
		if w.current == accessPage || w.current == welcomePage {
			for _, folder := range dropped {
				w.ui.addWorkspace(control.Workspace{Path: folder.Path()}, func() {})
			}
		}
	})
}

func (w *window) page(name pageName) *page {
	if w.pages[name] == nil {
		page := map[pageName]func(*ui) *page{
			overviewPage:   newOverview,
			clientsPage:    newClients,
			activityPage:   newActivity,
			jobsPage:       newJobs,
			recoveryPage:   newRecoveryPage,
			accessPage:     newAccess,
			automationPage: newAutomation,
			serversPage:    newServers,
			logsPage:       newLogs,
			settingsPage:   newSettings,
			welcomePage:    newWelcome,
		}[name](w.ui)
		w.pages[name] = page
		if page.tick > 0 {
			go func() {
				for ticks := time.Tick(page.tick); w.ui.ctx.Err() == nil; <-ticks {
					w.ui.do(func() {
						if w.visible && w.current == name {
							page.refresh()
						}
					})
				}
			}()
		}
	}
	return w.pages[name]
}

func (w *window) heard(event control.Event) {
	if !w.visible {
		return
	}
	if page := w.pages[w.current]; slices.Contains(page.events, event) {
		page.refresh()
	}
	if count := w.counts[event]; count != nil {
		count()
	}
}

func (w *window) show() { w.open(w.current) }

func (w *window) opener(name pageName) func() { return func() { w.open(name) } }

func (w *window) open(name pageName) {
	if w.sidebar == nil {
		w.build()
	}
	if name != w.current {
		w.closeModal()
		w.tell("", look.Good)
		w.frame.Canvas().Unfocus()
	}
	page := w.page(name)
	w.current, w.visible = name, true
	w.sidebar.content.Hidden, w.head.Hidden = name == welcomePage, name == welcomePage
	w.title.SetText(w.sidebar.choose(name))
	w.subtitle.SetText(page.subtitle)
	w.body.Objects = []fyne.CanvasObject{page.content}
	w.noteReturn()
	page.refresh()
	for _, count := range w.counts {
		count()
	}
	w.redraw()
	w.frame.Content().Refresh()
	if name == welcomePage && !w.sized {
		w.frame.Canvas().Focus(page.find)
	}
	wanted := fyne.NewSize(1060, 640)
	if !w.sized {
		w.sized = true
		w.frame.Resize(native.Fit(w.frame, wanted))
		w.frame.Show()
		w.frame.Resize(native.Fit(w.frame, wanted))
		w.frame.CenterOnScreen()
	}
	w.frame.Show()
	w.frame.RequestFocus()
}

// left notes that the user has turned to something else.
func (w *window) left() {
	if w.visible && w.leftAt.IsZero() {
		w.leftAt = time.Now()
	}
}

func (w *window) entered() {
	if w.visible {
		w.noteReturn()
		w.pages[w.current].refresh()
	}
}

func (w *window) noteReturn() {
	const absence = 5 * time.Minute
	if !w.leftAt.IsZero() && time.Since(w.leftAt) > absence {
		w.awaySince = w.leftAt
	}
	w.leftAt = time.Time{}
}

// close hides the window, unless that would leave no way back to the app.
func (w *window) close() {
	u := w.ui
	if u.hosted {
		w.left()
		w.closeModal()
		w.visible = false
		w.frame.Hide()
		return
	}
	u.dialog.Ask(prompt.Question{
		ID: "close", Who: "Deskhand", Title: "Quit Deskhand?",
		Facts: []prompt.Facts{{Colour: look.Accent, Texts: []string{
			"This desktop has no tray, so the window is the only way to reach Deskhand. To keep agents working, " +
				"minimise it instead.",
		}}},
		Dismiss: u.dialogChoice("Keep running", "", func() {}),
		Choices: []prompt.Choice{u.dialogChoice("Quit", fyne.KeyQ, u.quit)},
	})
}

func (w *window) redraw() {
	if !w.visible {
		return
	}
	w.sidebar.draw()
	if draw := w.pages[w.current].draw; draw != nil {
		draw()
	}
}
