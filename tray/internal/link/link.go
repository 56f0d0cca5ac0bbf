//go:build !headless

// Package link connects the menu, the pop-ups and the window to the server. It
// makes requests in the background, and hands results to the interface's goroutine.
package link

import (
	"context"

	"deskhand/server/control"
)

// Link is the connection to the server, with what is known of its state. Use
// it on the interface's goroutine; only Ctx, Client and Do are for others too.
type Link struct {
	// Ctx ends when the interface does.
	Ctx context.Context
	// Client is nil until the server is open.
	Client *control.Client
	// Status is the latest that FollowStatus has fetched.
	Status control.Status
	// Failure is why the server could not be opened.
	Failure error
	// Queue runs a function on the interface's goroutine.
	Queue func(func())
	// Report shows the user why an action failed.
	Report func(what string, err error)

	listeners map[control.Event][]func()
}

// Listen passes the server's events to the listeners until the server ends. It calls raise when
// the user starts Deskhand a second time.
func (l *Link) Listen(raise func()) error {
	events, err := l.Client.Events(l.Ctx)
	if err != nil {
		return err
	}
	notify := func(event control.Event) {
		for _, listener := range l.listeners[event] {
			l.Do(listener)
		}
	}
	for event := range l.listeners {
		notify(event)
	}
	for event := range events {
		if event == control.EventShow {
			l.Do(raise)
		}
		notify(event)
	}
	return nil
}

// On calls listener once the server is open, and after each of the events. It must be called
// before Listen.
func (l *Link) On(listener func(), events ...control.Event) {
	if l.listeners == nil {
		l.listeners = map[control.Event][]func(){}
	}
	for _, event := range events {
		l.listeners[event] = append(l.listeners[event], listener)
	}
}

// Do runs f on the interface's goroutine, unless the interface has ended.
func (l *Link) Do(f func()) {
	if l.Ctx.Err() == nil {
		l.Queue(f)
	}
}

// FollowStatus keeps Status up to date, and calls changed after each update. It must be called before Listen.
func (l *Link) FollowStatus(changed func(previous control.Status)) {
	refresh := Watch(l, (*control.Client).Status, func(status control.Status) {
		previous := l.Status
		l.Status = status
		changed(previous)
	})
	l.On(refresh, control.EventStatus)
}
