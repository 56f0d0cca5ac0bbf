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

func (s inputSwitch) state() control.Input { return control.Input(s.desktop.Input()) }

func (s inputSwitch) stop() {
	s.desktop.SetStopped(true)
	s.Approvals.DenyAll("", "the user stopped all input")
	s.Log.Warn("the user stopped all input")
}

func (s inputSwitch) resume() {
	s.desktop.SetStopped(false)
	s.Log.Info("the user resumed input")
}

// hotkeyWatcher logs a failure once, though it tries again at every change of the config.
func (s inputSwitch) hotkeyWatcher() func() {
	var last atomic.Value
	return func() {
		err := s.desktop.WatchHotkey(s.Config.Current().StopHotkey, s.stop)
		why := fmt.Sprint(err)
		isNew := last.Swap(why) != why
		if isNew && err != nil {
			s.Log.Info("no hotkey stops input", "why", err)
		}
	}
}
