package auth

import (
	"context"
	"time"
)

const loginTimeout = 5 * time.Minute

// Login is one run of the authorization code flow. Only the user starts one.
type Login struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// BeginLogin ends any earlier login, and runs flow in the background for as long as lifetime lasts.
// It returns the address that flow gives to showPage, which the user is to open.
func (a *Account) BeginLogin(
	ctx, lifetime context.Context,
	flow func(ctx context.Context, showPage func(address string)) error,
) (string, error) {
	flowCtx, cancel := context.WithTimeout(lifetime, loginTimeout)
	l := &Login{cancel: cancel, done: make(chan struct{})}
	page := make(chan string, 1)
	previous := a.login.Swap(l)
	go func() {
		defer close(l.done)
		defer cancel()
		if previous != nil {
			previous.cancel()
			<-previous.done // it may hold the port
		}
		l.err = flow(flowCtx, func(address string) { page <- address })
	}()
	select {
	case address := <-page:
		return address, nil
	case <-l.done:
		return "", l.err
	case <-ctx.Done():
		cancel()
		return "", ctx.Err()
	}
}

// LastLogin returns the login that was begun last, or nil.
func (a *Account) LastLogin() *Login { return a.login.Load() }

// Wait returns the result of the login once it has ended.
func (l *Login) Wait(ctx context.Context) error {
	select {
	case <-l.done:
		return l.err
	case <-ctx.Done():
		return ctx.Err()
	}
}
