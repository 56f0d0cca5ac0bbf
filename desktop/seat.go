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

// seat gives the mouse and keyboard to one client at a time.
type seat struct {
	changed func()
	// turn is held for one call, since a client may make several at once.
	turn chan struct{}

	mu          sync.Mutex
	client, app string
	stopped     bool
	calls       int
	abort       context.CancelCauseFunc
	lapse       *time.Timer
}

// refusal says why a client may not drive. s.mu is held.
func (s *seat) refusal(client string) error {
	switch {
	case s.stopped:
		return errStopped
	case s.client != "" && s.client != client:
		return fault.Errorf(fault.Busy, "another client is using the mouse and keyboard").
			WithHint("They are free %s after its last input.", keptFor)
	}
	return nil
}

// take waits for the client's own earlier calls. The context ends if the user stops input.
func (s *seat) take(ctx context.Context, client, app string) (_ context.Context, leave func(), _ error) {
	s.mu.Lock()
	if err := s.refusal(client); err != nil {
		s.mu.Unlock()
		return nil, nil, err
	}
	s.calls++
	s.show(client, app)
	s.mu.Unlock()
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		s.leave()
		return nil, nil, ctx.Err()
	}
	ctx, abort := context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abort = abort
	if s.stopped {
		abort(errStopped)
	}
	return ctx, func() {
		abort(nil)
		<-s.turn
		s.leave()
	}, nil
}

func (s *seat) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls--
	if s.lapse != nil {
		s.lapse.Stop()
	}
	s.lapse = time.AfterFunc(keptFor, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.calls == 0 {
			s.show("", "")
		}
	})
}

func (s *seat) show(client, app string) {
	if client != s.client || app != s.app {
		s.client, s.app = client, app
		s.changed()
	}
}

// SetStopped ends the input that is under way and refuses all more, or allows it again.
func (d *Desktop) SetStopped(stopped bool) {
	s := &d.seat
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = stopped
	if stopped {
		s.client, s.app = "", ""
		if s.abort != nil {
			s.abort(errStopped)
		}
	}
	s.changed()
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
	d.seat.mu.Lock()
	defer d.seat.mu.Unlock()
	return InputState{Driver: d.seat.client, App: d.seat.app, Stopped: d.seat.stopped, Hotkey: hotkey}
}

// MayDrive says why a client would be refused now, before the user is troubled
// for nothing. asked says that the open question may be this call's own.
func (d *Desktop) MayDrive(client string, asked bool) error {
	d.seat.mu.Lock()
	err := d.seat.refusal(client)
	d.seat.mu.Unlock()
	if err == nil && !asked && d.options.Asking() {
		return errAsking
	}
	return err
}
