//go:build !headless

package pages

import (
	"context"
	"sync/atomic"

	"deskhand/tray/internal/link"
)

// chosenFetch fetches what belongs to the thing that the user has chosen. A reply
// is dropped if they have chosen another since.
type chosenFetch[Key comparable, Value any] struct {
	key     atomic.Pointer[Key]
	refresh func()
}

func newChosenFetch[Key comparable, Value any](
	server *link.Link,
	fetch func(context.Context, Key) (Value, error),
	show func(Value, error),
) *chosenFetch[Key, Value] {
	type reply struct {
		key   Key
		value Value
		err   error
	}
	c := new(chosenFetch[Key, Value])
	fetchChosen := func(ctx context.Context) (reply, error) {
		key := *c.key.Load()
		value, err := fetch(ctx, key)
		return reply{key, value, err}, nil // Follow would try again for ever, and say nothing
	}
	c.refresh = link.Follow(server, fetchChosen, func(r reply) {
		if r.key == *c.key.Load() {
			show(r.value, r.err)
		}
	})
	return c
}

// choose fetches anew, also for the key that is chosen already.
func (c *chosenFetch[Key, Value]) choose(key Key) {
	c.key.Store(&key)
	c.refresh()
}
