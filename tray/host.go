package tray

import (
	"context"

	"deskhand/tray/internal/native"
)

// HasHost reports whether the desktop shows tray icons.
func HasHost(ctx context.Context) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	first := make(chan bool, 1)
	possible := native.WatchTrayHost(ctx, func(present bool) {
		select {
		case first <- present:
		default:
		}
	})
	return possible && <-first
}
