//go:build !headless

// Package tray is Deskhand's face: the icon, its menu, the pop-ups and the
// window. It draws what the operator's API says, and holds no logic of its own.
package tray

import (
	"context"
	"errors"
	"sync"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/theme"

	"deskhand/assets"
	"deskhand/server/control"
	"deskhand/tray/internal/look"
	"deskhand/tray/internal/native"
	"deskhand/tray/internal/prompt"
)

// ui is the running interface. Its members belong to Fyne's goroutine.
type ui struct {
	ctx    context.Context
	app    fyne.App
	client *control.Client // nil until the server is open
	status control.Status
	// failure is why the server could not be opened.
	failure error
	// hosted says that something shows the tray icon.
	hosted bool
	// listeners are told of events. None is added once the server is open.
	listeners map[control.Event][]func()

	menu      *menu
	window    *window
	approvals *approvals
	recovery  *recovery
	// dialog asks the remaining questions: a failed start, Stop, Quit, Undo.
	dialog *prompt.Window
}

// Run shows the interface until ctx ends, the server goes or the user quits.
// It must be called on the main goroutine. It opens the server with connect,
// and returns connect's last error if the user gave up on it.
func Run(ctx context.Context, app fyne.App, connect func() (*control.Client, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	u := newUI(ctx, app)
	if native.WatchTrayHost(ctx, func(present bool) { u.do(func() { u.setHosted(present) }) }) {
		u.menu.install()
	}
	var opening sync.WaitGroup
	defer opening.Wait() // the caller closes what connect opens
	var open func()
	open = func() {
		opening.Go(func() {
			client, err := connect()
			u.do(func() { u.opened(client, err, open) })
		})
	}
	app.Lifecycle().SetOnStarted(func() {
		open()
		stop := context.AfterFunc(ctx, func() { fyne.Do(app.Quit) })
		app.Lifecycle().SetOnStopped(func() { stop() })
	})
	app.Run()
	cancel()
	return u.failure
}

func newUI(ctx context.Context, app fyne.App) *ui {
	app.Settings().SetTheme(look.Theme())
	app.SetIcon(icon(assets.Running))
	u := &ui{ctx: ctx, app: app, hosted: true, listeners: map[control.Event][]func(){}}
	u.menu = &menu{ui: u}
	u.window = newWindow(u)
	u.approvals = newApprovals(u)
	u.recovery = newRecovery(u)
	u.dialog = prompt.New(app, "Deskhand: question")
	app.Lifecycle().SetOnEnteredForeground(func() {
		for _, window := range []*prompt.Window{u.approvals.window, u.recovery.window, u.dialog} {
			window.Disarm()
		}
	})
	fetch := func() (control.Status, error) { return u.client.Status(ctx) }
	u.on(follow(u, fetch, u.setStatus), control.EventStatus)
	return u
}

func icon(variant assets.Variant) fyne.Resource {
	return fyne.NewStaticResource(variant.Name+".png", variant.PNG(128))
}

func (u *ui) opened(client *control.Client, err error, retry func()) {
	if u.failure = err; err != nil {
		u.menu.update()
		u.dialog.Ask(prompt.Question{
			ID: "failure", Who: "Deskhand", Title: "Deskhand could not start",
			Facts: []prompt.Facts{
				{Name: "Cause", Icon: theme.ErrorIcon(), Colour: look.Bad, Texts: []string{err.Error()}},
				{Name: "What to do", Colour: look.Accent, Texts: present(hint(err))},
			},
			Dismiss: prompt.Choice{Label: "Quit", Choose: func(prompt.Input) { u.app.Quit() }},
			Choices: []prompt.Choice{{Label: "Retry", Key: fyne.KeyR, Choose: func(prompt.Input) {
				u.dialog.Close()
				retry()
			}}},
		})
		return
	}
	u.client = client
	go u.listen()
}

// listen passes the server's events on until it goes, and then quits.
func (u *ui) listen() {
	defer u.do(u.app.Quit)
	events, err := u.client.Events(u.ctx)
	if err != nil {
		u.do(func() { u.failure = err })
		return
	}
	tell := func(event control.Event) {
		for _, listener := range u.listeners[event] {
			u.do(listener)
		}
	}
	for event := range u.listeners {
		tell(event)
	}
	for event := range events {
		if event == control.EventShow {
			u.do(u.raise)
		}
		tell(event)
	}
}

// raise opens the window, under whatever waits for an answer.
func (u *ui) raise() {
	if u.client != nil {
		u.window.show()
	}
	u.dialog.Raise()
	u.approvals.window.Raise()
}

func (u *ui) setStatus(status control.Status) {
	wasKnown, wasDown := u.status.State != "", failedToStart(u.status)
	u.status = status
	u.redraw()
	if failedToStart(status) && !wasDown || !wasKnown && !u.hosted {
		u.window.showPage(0)
	}
}

func (u *ui) redraw() {
	u.menu.update()
	u.window.redraw()
}

func failedToStart(status control.Status) bool {
	return status.State == control.StateStopped && status.Health.Level == control.Unhealthy
}

// setHosted opens the window when no tray is left to reach the app by.
func (u *ui) setHosted(hosted bool) {
	if u.hosted && !hosted && u.status.State != "" {
		u.window.show()
	}
	u.hosted = hosted
}

// on calls listener once the server is open, and after each of the events.
func (u *ui) on(listener func(), events ...control.Event) {
	for _, event := range events {
		u.listeners[event] = append(u.listeners[event], listener)
	}
}

// do runs f on Fyne's goroutine, unless the interface has ended.
func (u *ui) do(f func()) {
	if u.ctx.Err() == nil {
		fyne.Do(f)
	}
}

// follow returns a function that fetches in the background and shows the
// result. Fetches never overlap, so none overtakes a newer one, and a burst of
// calls costs a few of them.
func follow[T any](u *ui, fetch func() (T, error), show func(T)) (refresh func()) {
	const pause, retry = 100 * time.Millisecond, time.Second
	wake := make(chan struct{}, 1)
	refresh = func() {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
	go func() {
		for {
			select {
			case <-u.ctx.Done():
				return
			case <-wake:
			}
			value, err := fetch()
			if err != nil {
				time.Sleep(retry)
				refresh()
				continue
			}
			u.do(func() { show(value) })
			time.Sleep(pause)
		}
	}()
	return refresh
}

// act sends the user's choice in the background, and shows why if it fails.
func (u *ui) act(what string, action func(context.Context) error) {
	go func() {
		if err := action(u.ctx); err != nil {
			u.do(func() { u.window.report("Could not "+what, err) })
		}
	}()
}

// errorOf drops a reply that an event will bring anyway.
func errorOf[T any](_ T, err error) error { return err }

func hint(err error) string {
	if failure, ok := errors.AsType[*control.Error](err); ok {
		return failure.Hint
	}
	return ""
}

// present is a list of text alone, or an empty one if text is.
func present(text string) []string {
	if text == "" {
		return nil
	}
	return []string{text}
}
