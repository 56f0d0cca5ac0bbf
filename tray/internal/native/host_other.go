//go:build !linux

package native

import "context"

func watchTrayHost(_ context.Context, changed func(present bool)) bool {
	go changed(true) // the tray is part of the system
	return true
}
