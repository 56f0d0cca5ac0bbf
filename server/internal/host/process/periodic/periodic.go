// Package periodic runs a chore again and again in the background.
package periodic

import (
	"context"
	"sync"
	"time"
)

// Start runs a chore after first, and then every so often. stop cancels its
// context, and returns once it has ended.
func Start(first, every time.Duration, chore func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for timer := time.NewTimer(first); ; timer.Reset(every) {
			select {
			case <-timer.C:
				chore(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}
