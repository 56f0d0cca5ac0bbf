//go:build linux

package x11

import (
	"slices"

	"github.com/jezek/xgb"
)

type listener struct{ handle func(xgb.Event) }

// listen passes every event to hear, which must not wait for another.
func (d *Desktop) listen(handle func(xgb.Event)) (stop func()) {
	l := &listener{handle}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.listeners = append(d.listeners, l)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.listeners = slices.DeleteFunc(d.listeners, func(other *listener) bool { return other == l })
	}
}

// watch queues the events of one type that are wanted.
func watch[E xgb.Event](d *Desktop, wanted func(E) bool) (<-chan E, func()) {
	events := make(chan E, 16)
	return events, d.listen(func(event xgb.Event) {
		if typed, ok := event.(E); ok && wanted(typed) {
			select {
			case events <- typed:
			default:
			}
		}
	})
}

func (d *Desktop) dispatch() {
	defer d.lost.Store(true)
	for {
		event, err := d.x.WaitForEvent()
		if event == nil && err == nil {
			return
		}
		d.mu.Lock()
		listeners := slices.Clone(d.listeners)
		d.mu.Unlock()
		for _, l := range listeners {
			l.handle(event)
		}
	}
}
