package native

import (
	"fyne.io/fyne/v2/driver"
	"github.com/ebitengine/purego/objc"
)

func keepOnTop(handle any) error {
	const floatingWindowLevel = 3
	if window, ok := handle.(driver.MacWindowContext); ok {
		objc.ID(window.NSWindow).Send(objc.RegisterName("setLevel:"), floatingWindowLevel)
	}
	return nil
}
