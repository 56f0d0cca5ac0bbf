//go:build !headless

// Package prompt is the window in which Deskhand asks the user something. It
// stays on top, works by keyboard, and takes no input that was meant for
// another window as a yes.
package prompt

import (
	"slices"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/canvas"
	"fyne.io/fyne/v2/container"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/layout"
	"fyne.io/fyne/v2/theme"
	"fyne.io/fyne/v2/widget"

	"deskhand/server/control"
	"deskhand/tray/internal/listing"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/native"
)

const (
	// armDelay is longer than the usual pause before a held key repeats.
	armDelay = time.Second

	width     = 720
	maxHeight = 640 // fits a screen 720 high, with a title bar and a panel
	side      = 22
	fewRows   = 80 // of the listing, which it is always left room for
)

// Window shows one Question at a time. Use it on Fyne's goroutine only.
type Window struct {
	window fyne.Window
	later  func(func()) // runs a function after armDelay

	room fyne.Size // the most that it may take of the screen

	question *Question // nil while hidden
	armed    bool
	attempt  int // to arm; only the latest counts

	content *fyne.Container
	badge   look.Pill
	notice  *look.Text
	banner  *look.Box
	view    *listing.View
	option  *check
	field   *field
	choices []*button
	all     fyne.CanvasObject
}

// New makes a hidden Window.
func New(app fyne.App, title string) *Window {
	w := &Window{window: app.NewWindow(title), later: afterArmDelay}
	w.window.SetPadded(false)
	w.window.SetCloseIntercept(w.dismiss)
	surface := w.window.Canvas()
	surface.SetOnTypedKey(w.typedKey)
	if surface, ok := surface.(desktop.Canvas); ok {
		surface.SetOnKeyDown(w.keyDown)
	}
	return w
}

// afterArmDelay waits in two steps. If the interface stalled through the first,
// the input that piled up meanwhile is taken during the second, while disarmed.
func afterArmDelay(f func()) {
	const lastStep = 150 * time.Millisecond
	after := func(delay time.Duration, f func()) { time.AfterFunc(delay, func() { fyne.Do(f) }) }
	after(armDelay-lastStep, func() { after(lastStep, f) })
}

// Showing is the ID of the question on screen, or "".
func (w *Window) Showing() string {
	if w.question == nil {
		return ""
	}
	return w.question.ID
}

// Ask shows a question in place of the last one.
func (w *Window) Ask(question Question) {
	opening := w.question == nil
	w.dropShortcuts()
	w.question = &question
	for _, choice := range question.guarded() {
		w.window.Canvas().AddShortcut(choice.shortcut(), w.typedShortcut)
	}
	w.arrange()
	if opening {
		w.Raise()
		if w.room != native.Fit(w.window, fyne.NewSize(width, maxHeight)) { // only now is its scale known
			w.arrange()
		}
		w.window.CenterOnScreen() // Show puts a window back where it last was
	}
}

func (w *Window) arrange() {
	w.room = native.Fit(w.window, fyne.NewSize(width, maxHeight))
	w.build(false)
	if w.leastHeight()+fewRows > w.room.Height {
		w.build(true)
	}
	w.setArmed(false)
	w.window.SetContent(w.content)
	w.window.Canvas().Unfocus()
	w.fit()
	w.Disarm() // the delay counts from when it can be seen
}

// Raise brings the question, if there is one, to the front.
func (w *Window) Raise() {
	if w.question == nil {
		return
	}
	w.window.Show()
	native.KeepOnTop(w.window)
	w.window.RequestFocus()
	w.Disarm()
}

// Close hides the window.
func (w *Window) Close() {
	if w.question == nil {
		return
	}
	w.dropShortcuts()
	w.question, w.armed = nil, false
	w.window.Hide()
}

func (w *Window) dropShortcuts() {
	if w.question != nil {
		for _, choice := range w.question.guarded() {
			w.window.Canvas().RemoveShortcut(choice.shortcut())
		}
	}
}

// SetBadge puts a few words, such as a count, in the top corner.
func (w *Window) SetBadge(text string) {
	w.badge.Set(text, look.Accent)
	w.content.Refresh()
}

// OfferDismissAll shows or hides that choice. No other button moves.
func (w *Window) OfferDismissAll(offered bool) {
	if offered {
		w.all.Show()
	} else {
		w.all.Hide()
	}
	w.content.Refresh()
}

// SetNotice puts a sentence across the top, or removes it if it is empty.
func (w *Window) SetNotice(text string) {
	moves := w.banner.Hidden != (text == "")
	text = control.Clip(text, 300)
	w.notice.SetText(text)
	w.banner.Hidden = text == ""
	if moves {
		w.fit()
		w.Disarm()
	}
}

func (w *Window) leastHeight() float32 {
	// Wrapped text knows its height only once it has been given its width.
	w.content.Resize(w.room)
	w.content.Refresh()
	return w.content.MinSize().Height
}

// fit makes the window as tall as the question needs.
func (w *Window) fit() {
	least := w.leastHeight()
	full := least
	if w.view.Visible() {
		full += max(w.view.FullHeight()-w.view.MinSize().Height, 0) + 2
	}
	size := fyne.NewSize(w.room.Width, min(full, max(w.room.Height, least)))
	w.window.Resize(size)
	w.content.Resize(size)
	w.window.CenterOnScreen() // or a taller question would grow off the screen
}

func (w *Window) build(tight bool) {
	q := w.question
	rest := overflow{tight: tight}
	header := w.header(&rest)
	footer := w.footer(&rest)
	sections := slices.Concat(q.Sections, rest.sections)
	w.view = listing.NewView(sections...)
	w.view.Hidden = len(sections) == 0
	w.notice = look.NewText("", look.Body)
	w.banner = look.Band(look.SoftCaution, look.Pad(8, side, look.Fact(theme.WarningIcon(), look.Caution, w.notice)))
	w.banner.Hide()
	w.content = container.NewBorder(look.Column(0, w.banner, header), footer, nil, nil, look.Pad(0, side, w.view))
}

func (w *Window) header(rest *overflow) fyne.CanvasObject {
	q := w.question
	logo := canvas.NewImageFromResource(fyne.CurrentApp().Icon())
	who := rest.shorten("From", []string{q.Who}, 32)[0]
	verb := look.NewText(rest.shorten("Request", []string{q.Verb}, 56)[0], look.Style{Colour: look.Muted, Cut: true})
	w.badge = look.NewPill()
	byline := look.Row(5, look.Sized(22, 22, logo), look.Pad(0, 1, look.NewText(who, look.Strong)))
	title := look.NewText(rest.shorten("In full", []string{q.Title}, 125)[0], look.Title)
	column := look.Column(10, look.Between(byline, look.Pad(3, 0, verb), look.Row(0, w.badge.Box)), title,
		look.Column(5, rest.facts(q.Facts)...))
	return container.New(layout.NewCustomPaddedLayout(18, 10, side, side), column)
}

func (w *Window) footer(rest *overflow) fyne.CanvasObject {
	q := w.question
	terms := look.Column(5, rest.facts(q.Terms)...)
	w.option, w.field = newCheck(w), newField(w)
	if q.Option != "" {
		w.option.Text = q.Option
		subject := look.NewText(rest.shorten(q.Option, []string{q.OptionFor}, 200)[0], look.Body)
		terms.Add(look.Between(look.Column(0, look.Pad(-8, -6, w.option)), subject, nil))
	}
	if q.Field != "" {
		w.field.PlaceHolder = q.Field
		terms.Add(look.Pad(3, 0, w.field))
	}

	dismiss := newButton(w, q.Dismiss, false)
	w.choices = nil
	buttons := look.Row(8)
	for _, choice := range q.Choices {
		button := newButton(w, choice, true)
		w.choices = append(w.choices, button)
		buttons.Add(button.withHint(choice.keys()))
	}
	w.choices[len(w.choices)-1].Importance = widget.HighImportance
	all := newButton(w, q.DismissAll, true)
	w.choices = append(w.choices, all)
	w.all = look.Inset(0, 4, 0, 0, all.withHint(q.DismissAll.keys()))
	w.all.Hide()
	// In this order, Tab reaches the safe button first.
	bar := container.NewHBox(dismiss.withHint("Esc"), w.all, layout.NewSpacer(), buttons)
	return look.Column(0,
		container.New(layout.NewCustomPaddedLayout(8, 10, side, side), terms),
		widget.NewSeparator(),
		look.Band(look.Chrome, container.New(layout.NewCustomPaddedLayout(12, 7, side, side), bar)))
}
