//go:build !headless

// Package tray is Deskhand's face: the icon, its menu, the pop-ups and the
// window. It draws what the operator's API says, and holds no logic of its own.
package tray

import (
	"context"
	"errors"
	"strings"
	"sync"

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
	*link
	app fyne.App
	// hosted says that something shows the tray icon.
	hosted bool

	menu      *menu
	window    *window
	approvals *approvals
	recovery  *recovery
	// dialog asks the remaining questions: a failed start, Stop, Quit.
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
		u.menu.shelf, _ = app.(shelf)
		u.menu.update()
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
	u := &ui{link: &link{ctx: ctx, queue: fyne.Do}, app: app, hosted: true}
	u.window = newWindow(u)
	u.report = u.window.report
	u.approvals = newApprovals(u)
	u.recovery = newRecovery(u)
	u.dialog = prompt.New(app, "Deskhand: question")
	u.menu = &menu{
		link:   u.link,
		answer: u.approvals.window.Raise,
		stop:   u.stop,
		quit:   u.quit,
		views:  u.viewItems,
		extras: u.setupItems,
	}
	app.Lifecycle().SetOnEnteredForeground(func() {
		for _, window := range []*prompt.Window{u.approvals.window, u.recovery.window, u.dialog} {
			window.Disarm()
		}
		u.window.entered()
	})
	app.Lifecycle().SetOnExitedForeground(u.window.left)
	u.on(watch(u.link, (*control.Client).Status, u.setStatus), control.EventStatus)
	return u
}

func (u *ui) viewItems() (items []*fyne.MenuItem) {
	if uncertain := len(u.recovery.uncertain); uncertain > 0 {
		items = append(items, item("Review "+look.Count(uncertain, "uncertain operation")+"…", true, u.recovery.review))
	}
	return append(items, item("Open Deskhand", true, u.raise))
}

func (u *ui) setupItems() []*fyne.MenuItem {
	return []*fyne.MenuItem{
		item("Add workspace…", true, func() {
			u.window.open(accessPage)
			u.chooseWorkspace()
		}),
		item("Connect a client…", true, u.window.opener(clientsPage)),
		submenu("Copy client config",
			item("For a client that takes a URL", u.status.State == control.StateRunning, func() {
				u.copyConfig(control.HTTP)
			}),
			item("For a client that starts a command", true, func() { u.copyConfig(control.Stdio) })),
	}
}

func (u *ui) failureQuestion(err error, retry func()) prompt.Question {
	advice := prompt.Facts{Name: "What to do", Colour: look.Accent, Texts: present(hint(err))}
	choices := []prompt.Choice{u.dialogChoice("Retry", fyne.KeyR, retry)}
	if damage, ok := errors.AsType[*control.RestorableError](err); ok {
		advice.Texts = strings.SplitAfter(damage.Copy.Loses, ". ")
		choices = append(choices, u.dialogChoice("Restore the copy", fyne.KeyC, func() {
			if err := damage.Request(); err != nil {
				u.opened(nil, err, retry)
				return
			}
			retry()
		}))
	}
	return prompt.Question{
		ID: "failure", Who: "Deskhand", Title: "Deskhand could not start",
		Facts: []prompt.Facts{
			{Name: "Cause", Icon: theme.ErrorIcon(), Colour: look.Bad, Texts: []string{err.Error()}},
			advice,
		},
		Dismiss: prompt.Choice{Label: "Quit", Choose: func(prompt.Input) { u.app.Quit() }},
		Choices: choices,
	}
}

func (u *ui) opened(client *control.Client, err error, retry func()) {
	u.failure = err
	if err != nil {
		u.menu.update()
		u.dialog.Ask(u.failureQuestion(err, retry))
		return
	}
	u.client = client
	go func() {
		err := u.listen(u.raise)
		u.do(func() {
			u.failure = err
			u.app.Quit()
		})
	}()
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
	first := u.status.State == ""
	wasDown := failedToStart(u.status)
	u.status = status
	u.redraw()
	switch {
	case failedToStart(status) && !wasDown:
		u.window.open(overviewPage)
	case first && status.Fresh:
		u.window.open(welcomePage)
	case first && !u.hosted:
		u.window.show()
	}
}

func (u *ui) redraw() {
	u.menu.update()
	u.window.redraw()
}

// setHosted opens the window when no tray is left to reach the app by.
func (u *ui) setHosted(hosted bool) {
	if u.hosted && !hosted && u.status.State != "" {
		u.window.show()
	}
	u.hosted = hosted
}
