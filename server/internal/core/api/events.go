package api

import (
	"fmt"
	"net/http"
	"slices"
	"sync"

	"deskhand/server/control"
)

// Events tells subscribers what has changed. A slow one costs the publisher
// nothing and misses nothing, since its events of one kind merge.
type Events struct {
	mu          sync.Mutex
	subscribers map[*subscriber]bool
}

type subscriber struct {
	pending []control.Event
	wake    chan struct{}
}

// Publish announces a change.
func (e *Events) Publish(event control.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for s := range e.subscribers {
		if !slices.Contains(s.pending, event) {
			s.pending = append(s.pending, event)
		}
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

// Stream answers a request with server-sent events.
func (e *Events) Stream(w http.ResponseWriter, r *http.Request) {
	s := e.subscribe()
	defer e.unsubscribe(s)

	w.Header().Set("Content-Type", "text/event-stream")
	for {
		if err := http.NewResponseController(w).Flush(); err != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-s.wake:
		}
		for _, event := range e.takePending(s) {
			_, _ = fmt.Fprintf(w, "event: %s\ndata: {}\n\n", event) // Flush reports a failure
		}
	}
}

func (e *Events) subscribe() *subscriber {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.subscribers == nil {
		e.subscribers = map[*subscriber]bool{}
	}
	s := &subscriber{wake: make(chan struct{}, 1)}
	e.subscribers[s] = true
	return s
}

func (e *Events) unsubscribe(s *subscriber) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.subscribers, s)
}

func (e *Events) takePending(s *subscriber) []control.Event {
	e.mu.Lock()
	defer e.mu.Unlock()
	events := s.pending
	s.pending = nil
	return events
}

// Announcer returns a function that publishes events.
func (e *Events) Announcer(events ...control.Event) func() {
	return func() {
		for _, event := range events {
			e.Publish(event)
		}
	}
}
