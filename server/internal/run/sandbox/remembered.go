package sandbox

import (
	"maps"
	"sync"
	"time"
)

// remembered keeps values that take too long to find for each command. The zero value is empty.
type remembered[T any] struct {
	mu     sync.Mutex
	values map[string]dated[T]
}

type dated[T any] struct {
	value T
	found time.Time
}

// get gives the value for a key, which names all that it surely depends on. Anything else counts after a while.
func (r *remembered[T]) get(key string, find func() (T, error)) (T, error) {
	const lifetime = 30 * time.Second
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.values, func(_ string, known dated[T]) bool { return time.Since(known.found) > lifetime })
	if known, ok := r.values[key]; ok {
		return known.value, nil
	}
	value, err := find()
	if err != nil {
		return value, err
	}
	if r.values == nil {
		r.values = map[string]dated[T]{}
	}
	r.values[key] = dated[T]{value, time.Now()}
	return value, nil
}
