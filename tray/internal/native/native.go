// Package native asks the desktop for what Fyne does not offer.
package native

import (
	"context"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver"
)

// KeepOnTop keeps a window above the others until it is hidden.
func KeepOnTop(window fyne.Window) {
	if window, ok := window.(driver.NativeWindow); ok {
		window.RunNative(func(handle any) {
			if err := keepOnTop(handle); err != nil {
				fyne.LogError("cannot keep the window on top", err)
			}
		})
	}
}

// WatchTrayHost tells changed, from another goroutine, whether anything shows
// tray icons: once at first, and again when that may have changed. It returns
// false where there can never be a tray, and none may be set up: without a
// D-Bus session Fyne's would crash at Quit.
func WatchTrayHost(ctx context.Context, changed func(present bool)) bool {
	return watchTrayHost(ctx, changed)
}
