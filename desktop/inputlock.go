package desktop

import (
	"context"
	"sync"
	"time"

	"deskhand/server/fault"
)

// keptFor is how long a client keeps the mouse and keyboard after its last input.
const keptFor = 10 * time.Second

var errStopped = fault.Errorf(fault.Denied, "the user stopped all input from agents").
	WithHint("Do not try to get round it. Only the user can resume it, in Deskhand's tray menu.")

// inputLock gives the mouse and keyboard to one client at a time.
type inputLock struct {
	changed func()
	// turn is held for one call, since a client may make several at once.
	turn chan struct{}

	mu          sync.Mutex
	client, app string
	stopped     bool
	calls       int
	abort       context.CancelCauseFunc
	lapse       *time.Timer // frees the lock keptFor after the last call
}

// refusal says why a client may not drive. l.mu is held.
func (l *inputLock) refusal(client string) error {
	switch {
	case l.stopped:
		return errStopped
	case l.client != "" && l.client != client:
		return fault.Errorf(fault.Busy, "another client is using the mouse and keyboard").
			WithHint("They are free %s after its last input.", keptFor)
	}
	return nil
}

// take waits for the client's own earlier calls. The context ends if the user stops input.
func (l *inputLock) take(ctx context.Context, client, app string) (_ context.Context, leave func(), _ error) {
	l.mu.Lock()
	if err := l.refusal(client); err != nil {
		l.mu.Unlock()
		return nil, nil, err
	}
	l.calls++
	l.setDriver(client, app)
	l.mu.Unlock()
	select {
	case l.turn <- struct{}{}:
	case <-ctx.Done():
		l.leave()
		return nil, nil, ctx.Err()
	}
	ctx, abort := context.WithCancelCause(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.abort = abort
	if l.stopped {
		abort(errStopped)
	}
	return ctx, func() {
		abort(nil)
		<-l.turn
		l.leave()
	}, nil
}

func (l *inputLock) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls--
	if l.lapse != nil {
		l.lapse.Stop()
	}
	l.lapse = time.AfterFunc(keptFor, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.calls == 0 {
			l.setDriver("", "")
		}
	})
}

// setDriver records who is driving which app, and reports a change. l.mu is held.
func (l *inputLock) setDriver(client, app string) {
	if client != l.client || app != l.app {
		l.client, l.app = client, app
		l.changed()
	}
}

// SetStopped ends the input that is under way and refuses any more, or allows it again.
func (d *Desktop) SetStopped(stopped bool) {
	l := &d.inputLock
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopped = stopped
	if stopped {
		l.client, l.app = "", ""
		if l.abort != nil {
			l.abort(errStopped)
		}
	}
	l.changed()
}

// InputState says whether an agent is using the mouse and the keyboard.
type InputState struct {
	// Driver is the client that is driving, and App what it last drove.
	Driver, App string
	// Stopped says that the user has stopped all input.
	Stopped bool
	// Hotkey stops it from anywhere. It is empty if the system would not give it to Deskhand.
	Hotkey string
}

// Input says who is driving.
func (d *Desktop) Input() InputState {
	hotkey := d.hotkey.name()
	d.inputLock.mu.Lock()
	defer d.inputLock.mu.Unlock()
	return InputState{Driver: d.inputLock.client, App: d.inputLock.app, Stopped: d.inputLock.stopped, Hotkey: hotkey}
}

// MayDrive says why a client would be refused now, so that the user is not asked
// in vain. asked says that the open question may be this call's own.
func (d *Desktop) MayDrive(client string, asked bool) error {
	d.inputLock.mu.Lock()
	err := d.inputLock.refusal(client)
	d.inputLock.mu.Unlock()
	if err == nil && !asked && d.options.Asking() {
		return errAsking
	}
	return err
}
