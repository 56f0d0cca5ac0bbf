//go:build !headless

package tray

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/pkg/browser"

	"deskhand/server/control"
	"deskhand/server/fault"
)

// link ties an interface to the server. Its members belong to the goroutine
// that queue runs functions on.
type link struct {
	ctx    context.Context
	client *control.Client // nil until the server is open
	status control.Status
	// failure is why the server could not be opened.
	failure error
	// listeners are told of events. None is added once the server is open.
	listeners map[control.Event][]func()

	queue func(func())
	// report shows why an action failed.
	report func(what string, err error)
}

// listen passes the server's events on until it goes. A second start calls raise.
func (l *link) listen(raise func()) error {
	events, err := l.client.Events(l.ctx)
	if err != nil {
		return err
	}
	tell := func(event control.Event) {
		for _, listener := range l.listeners[event] {
			l.do(listener)
		}
	}
	for event := range l.listeners {
		tell(event)
	}
	for event := range events {
		if event == control.EventShow {
			l.do(raise)
		}
		tell(event)
	}
	return nil
}

// on calls listener once the server is open, and after each of the events.
func (l *link) on(listener func(), events ...control.Event) {
	if l.listeners == nil {
		l.listeners = map[control.Event][]func(){}
	}
	for _, event := range events {
		l.listeners[event] = append(l.listeners[event], listener)
	}
}

// do runs f on the interface's goroutine, unless the interface has ended.
func (l *link) do(f func()) {
	if l.ctx.Err() == nil {
		l.queue(f)
	}
}

// follow returns a function that fetches in the background and shows the
// result. Fetches never overlap, so none overtakes a newer one, and a burst of
// calls costs a few of them.
func follow[T any](l *link, fetch func(context.Context) (T, error), show func(T)) (refresh func()) {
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
			case <-l.ctx.Done():
				return
			case <-wake:
			}
			value, err := fetch(l.ctx)
			if err != nil {
				time.Sleep(retry)
				refresh()
				continue
			}
			l.do(func() { show(value) })
			time.Sleep(pause)
		}
	}()
	return refresh
}

// watch is follow for a method of the client.
func watch[T any](l *link, method func(*control.Client, context.Context) (T, error), show func(T)) (refresh func()) {
	return follow(l, func(ctx context.Context) (T, error) { return method(l.client, ctx) }, show)
}

// changes passes on only a value that differs from the last. Drawing anew
// would take a button from under a click.
func changes[T any](show func(T)) func(T) {
	var last *T
	return func(value T) {
		if last == nil || !reflect.DeepEqual(*last, value) {
			last = &value
			show(value)
		}
	}
}

// all runs the functions in turn.
func all(functions ...func()) func() {
	return func() {
		for _, f := range functions {
			f()
		}
	}
}

// act sends the user's choice in the background, and shows why if it fails.
func (l *link) act(what string, action func(context.Context) error) {
	ask(l, what, func(ctx context.Context) (struct{}, error) { return struct{}{}, action(ctx) }, func(struct{}) {})
}

// ask is act for a choice whose reply is shown.
func ask[T any](l *link, what string, action func(context.Context) (T, error), show func(T)) {
	go func() {
		reply, err := action(l.ctx)
		l.do(func() {
			if err != nil {
				l.report("Could not "+what, err)
			} else {
				show(reply)
			}
		})
	}()
}

// errorOf drops a reply that an event will bring anyway.
func errorOf[T any](_ T, err error) error { return err }

func hint(err error) string {
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return failure.Hint
	}
	return ""
}

func (l *link) start() {
	l.act("start", func(ctx context.Context) error { return errorOf(l.client.Start(ctx)) })
}

func (l *link) restart() {
	l.act("restart", func(ctx context.Context) error { return errorOf(l.client.Restart(ctx)) })
}

func (l *link) setMode(mode control.Mode) {
	l.act("change the mode", func(ctx context.Context) error { return errorOf(l.client.SetMode(ctx, mode)) })
}

func (l *link) stopInput() {
	l.act("stop input", func(ctx context.Context) error { return errorOf(l.client.StopInput(ctx)) })
}

func (l *link) resumeInput() {
	l.act("resume input", func(ctx context.Context) error { return errorOf(l.client.ResumeInput(ctx)) })
}

func (l *link) openPanel() {
	l.act("open the web panel", func(ctx context.Context) error {
		panel, err := l.client.PanelLink(ctx)
		if err != nil {
			return err
		}
		return browser.OpenURL(panel.URL)
	})
}
