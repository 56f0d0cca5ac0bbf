package server

import (
	"fmt"
	"net/http"
	"sync/atomic"

	"deskhand/desktop"
	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	screen "deskhand/server/internal/tools/desktop"
)

// openDesktop adds the desktop domain, and watches for the key that stops it.
func (s *Server) openDesktop() {
	s.desktop = desktop.New(desktop.Options{
		Asking:  func() bool { return len(s.approvals.Open()) > 0 },
		Changed: s.announcing(control.EventStatus),
	})
	s.onClose(func() error {
		s.desktop.Close()
		return nil
	})
	tools := screen.New(s.desktop)
	s.catalog.Add(tools.Tools()...)
	s.commands.otherOwners = append(s.commands.otherOwners, tools.Launched)
	if !s.options.Private {
		watch := s.hotkeyWatcher()
		s.config.OnChange(watch)
		go watch() // a display that hangs must not hold up the start
	}
}

// hotkeyWatcher logs a failure once, though it tries again at every change of the config.
func (s *Server) hotkeyWatcher() func() {
	var last atomic.Value
	return func() {
		err := s.desktop.WatchHotkey(s.config.Current().StopHotkey, s.stopInput)
		if why := fmt.Sprint(err); last.Swap(why) != why && err != nil {
			s.log.Info("no hotkey stops input", "why", err)
		}
	}
}

func (s *Server) stopInput() {
	s.desktop.SetStopped(true)
	s.approvals.DenyAll("", "the user stopped all input")
	s.log.Warn("the user stopped all input")
}

func (s *Server) inputStatus() control.Input { return control.Input(s.desktop.Input()) }

func (s *Server) desktopRoutes(mux *api.Mux) {
	api.Handle(mux, "POST /input/stop", func(*http.Request) (control.Input, error) {
		s.stopInput()
		return control.Input(s.desktop.Input()), nil
	})
	api.Handle(mux, "POST /input/resume", func(*http.Request) (control.Input, error) {
		s.desktop.SetStopped(false)
		s.log.Info("the user resumed input")
		return control.Input(s.desktop.Input()), nil
	})
}
