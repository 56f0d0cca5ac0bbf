//go:build !headless

package tray

import (
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/assets"
	"deskhand/server/control"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/prompt"
)

// page is one entry of the window's sidebar. To add one, write a function
// that returns it and list that in newWindow.
type page struct {
	title, subtitle string
	icon            fyne.Resource
	content         fyne.CanvasObject
	// refresh is called when the page comes into sight and, while it stays
	// there, after each of the events and, if it ticks, every second.
	refresh func()
	events  []control.Event
	ticks   bool
}

// window is the main window: a sidebar and the chosen page.
type window struct {
	ui      *ui
	frame   fyne.Window
	visible bool

	pages    []page
	current  int
	tabs     []*look.Box
	overview *overview

	title, subtitle *look.Text
	body            *fyne.Container
	state           look.Pill
	version         *look.Text
	message         *look.Text
	banner          *look.Box
}

func newWindow(u *ui) *window {
	w := &window{ui: u, frame: u.app.NewWindow("Deskhand"), overview: newOverview(u)}
	w.pages = []page{w.overview.page(), activityPage(u), jobsPage(u), logPage(u)}
	for i, page := range w.pages {
		refresh := func() {
			if w.visible && w.current == i {
				page.refresh()
			}
		}
		u.on(refresh, page.events...)
		if page.ticks {
			go u.everySecond(refresh)
		}
		key := &desktop.CustomShortcut{KeyName: fyne.KeyName(rune('1' + i)), Modifier: fyne.KeyModifierShortcutDefault}
		w.frame.Canvas().AddShortcut(key, func(fyne.Shortcut) { w.showPage(i) })
	}
	w.frame.SetPadded(false)
	w.frame.SetContent(look.Between(w.sidebar(), w.main(), nil))
	w.frame.Resize(fyne.NewSize(940, 620))
	w.frame.CenterOnScreen()
	w.frame.SetCloseIntercept(w.close)
	return w
}

func (u *ui) everySecond(f func()) {
	for ticks := time.Tick(time.Second); u.ctx.Err() == nil; <-ticks {
		u.do(f)
	}
}

func (w *window) sidebar() fyne.CanvasObject {
	brand := look.Row(9, look.Sized(28, 28, canvas.NewImageFromResource(icon(assets.Running))),
		look.NewText("Deskhand", look.Style{Size: theme.SizeNameSubHeadingText, Bold: true}))
	tabs := look.Column(3, container.New(layout.NewCustomPaddedLayout(8, 16, 6, 36), brand))
	for i, page := range w.pages {
		button := widget.NewButtonWithIcon(page.title, page.icon, func() { w.showPage(i) })
		button.Alignment, button.Importance = widget.ButtonAlignLeading, widget.LowImportance
		w.tabs = append(w.tabs, look.Patch(look.Clear, button))
		tabs.Add(w.tabs[i])
	}
	w.state, w.version = look.NewPill(), look.NewText("", look.Style{Colour: look.Muted, Size: theme.SizeNameCaptionText, Cut: true})
	foot := look.Pad(4, 6, look.Column(6, look.Row(0, w.state.Box), w.version))
	return look.Band(look.Chrome, look.Pad(12, 12, container.NewBorder(tabs, foot, nil, nil)))
}

func (w *window) main() fyne.CanvasObject {
	w.title, w.subtitle = look.NewText("", look.Heading), look.NewText("", look.Style{Colour: look.Muted, Cut: true})
	w.message = look.NewText("", look.Body)
	dismiss := &widget.Button{Icon: theme.CancelIcon(), Importance: widget.LowImportance, OnTapped: func() { w.tell("", look.Clear) }}
	w.banner = look.Patch(look.Clear, look.Between(nil, look.Pad(9, 12, w.message), look.Row(0, dismiss)))
	w.banner.Hide()
	w.body = container.NewStack()
	head := look.Column(10, look.Column(0, w.title, w.subtitle), w.banner)
	return look.Pad(18, 24, container.NewBorder(container.New(layout.NewCustomPaddedLayout(0, 10, 0, 0), head), nil, nil, nil, w.body))
}

func (w *window) show() { w.showPage(w.current) }

func (w *window) showPage(index int) {
	if index != w.current {
		w.banner.Hide()
	}
	w.tabs[w.current].SetFill(look.Clear)
	w.tabs[index].SetFill(theme.ColorNameSelection)
	w.current, w.visible = index, true
	page := w.pages[index]
	w.title.SetText(page.title)
	w.subtitle.SetText(page.subtitle)
	w.body.Objects = []fyne.CanvasObject{page.content}
	page.refresh()
	w.frame.Content().Refresh()
	w.frame.Show()
	w.frame.RequestFocus()
}

// close hides the window, unless that would leave no way back to the app.
func (w *window) close() {
	u := w.ui
	if u.hosted {
		w.visible = false
		w.frame.Hide()
		return
	}
	u.dialog.Ask(prompt.Question{
		ID: "close", Who: "Deskhand", Title: "Quit Deskhand?",
		Facts: []prompt.Facts{{Colour: look.Accent, Texts: []string{
			"This desktop has no tray, so the window is the only way to reach Deskhand. To keep agents working, minimise it instead.",
		}}},
		Dismiss: u.dialogChoice("Keep running", "", func() {}),
		Choices: []prompt.Choice{u.dialogChoice("Quit", fyne.KeyQ, u.quit)},
	})
}

func (w *window) redraw() {
	variant, headline := w.ui.condition()
	w.state.Set(headline, conditionColours[variant])
	w.version.SetText("Version " + w.ui.status.Version)
	if w.visible {
		w.overview.draw()
		w.frame.Content().Refresh()
	}
}

var conditionColours = map[assets.Variant]fyne.ThemeColorName{
	assets.Running: look.Good, assets.Stopped: look.Muted, assets.Waiting: look.Caution, assets.Unhealthy: look.Bad,
}

// tell puts a sentence above the page, or removes it if it is empty.
func (w *window) tell(text string, fill fyne.ThemeColorName) {
	text, _ = look.Shorten(text, 600)
	w.message.SetText(text)
	w.banner.Hidden = text == ""
	w.banner.SetFill(fill)
	w.frame.Content().Refresh()
}

func (w *window) report(what string, err error) {
	w.show()
	w.tell(what+": "+strings.TrimSuffix(err.Error(), ".")+". "+hint(err), look.SoftBad)
}
