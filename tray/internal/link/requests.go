//go:build !headless

package link

import (
	"context"
	"time"

	"deskhand/server/control"
)

// Follow returns a function that fetches in the background and shows the
// result. Fetches never overlap, so none overtakes a newer one, and a burst of
// calls costs a few of them.
func Follow[T any](l *Link, fetch func(context.Context) (T, error), show func(T)) (refresh func()) {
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
			case <-l.Ctx.Done():
				return
			case <-wake:
			}
			value, err := fetch(l.Ctx)
			if err != nil {
				time.Sleep(retry)
				refresh()
				continue
			}
			l.Do(func() { show(value) })
			time.Sleep(pause)
		}
	}()
	return refresh
}

// Watch is Follow for a method of the client.
func Watch[T any](l *Link, method func(*control.Client, context.Context) (T, error), show func(T)) (refresh func()) {
	return Follow(l, func(ctx context.Context) (T, error) { return method(l.Client, ctx) }, show)
}

// Send runs an action of the user's in the background. If it fails, the user reads "Could not "
// + what.
func (l *Link) Send(what string, action func(context.Context) error) {
	withoutReply := func(ctx context.Context) (struct{}, error) { return struct{}{}, action(ctx) }
	Request(l, what, withoutReply, func(struct{}) {})
}

// Request is Send for an action with a reply, which show gets on the interface's goroutine.
func Request[T any](l *Link, what string, action func(context.Context) (T, error), show func(T)) {
	Attempt(l, action, func(reply T, err error) {
		if err != nil {
			l.Report("Could not "+what, err)
		} else {
			show(reply)
		}
	})
}

// Attempt is Request for a caller that deals with a failure itself.
func Attempt[T any](l *Link, action func(context.Context) (T, error), done func(T, error)) {
	go func() {
		reply, err := action(l.Ctx)
		l.Do(func() { done(reply, err) })
	}()
}

// ErrorOf drops a call's reply, for when an event will bring the change anyway.
func ErrorOf[T any](_ T, err error) error { return err }
