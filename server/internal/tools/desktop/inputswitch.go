package desktop

import (
	"fmt"
	"sync/atomic"

	"deskhand/desktop"
	"deskhand/server/control"
	"deskhand/server/internal/tools/domain"
)

// inputSwitch is the user's way to stop all input from agents.
type inputSwitch struct {
	*domain.Services
	desktop *desktop.Desktop
}

func (d inputSwitch) state() control.Input { return control.Input(d.desktop.Input()) }

func (d inputSwitch) stop() {
	d.desktop.SetStopped(true)
	d.Approvals.DenyAll("", "the user stopped all input")
	d.Log.Warn("the user stopped all input")
}

func (d inputSwitch) resume() {
	d.desktop.SetStopped(false)
	d.Log.Info("the user resumed input")
}

// hotkeyWatcher logs a failure once, though it tries again at every change of the config.
func (d inputSwitch) hotkeyWatcher() func() {
	var last atomic.Value
	return func() {
		err := d.desktop.WatchHotkey(d.Config.Current().StopHotkey, d.stop)
		why := fmt.Sprint(err)
		isNew := last.Swap(why) != why
		if isNew && err != nil {
			d.Log.Info("no hotkey stops input", "why", err)
		}
	}
}
