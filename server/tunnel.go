package server

import (
	"cmp"
	"fmt"
	"net/http"
	"path/filepath"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/host/process/proc"
	"deskhand/server/internal/serve/tunnel"
	"deskhand/server/internal/state/folder"
	"deskhand/server/internal/state/logs"
)

func (s *Server) tunnelLogDir() string { return filepath.Join(folder.LogDir(s.home), "tunnel") }

func (s *Server) openTunnel() {
	log := logs.Open(s.tunnelLogDir(), nil, nil, func() {})
	s.onClose(log.Close)
	s.tunnel = tunnel.New(tunnel.Options{
		Dir: filepath.Join(s.home, "tunnel"), Settings: s.config.Current, Env: proc.UserEnv, Keyring: s.keyring, Tokens: s.tokens, Log: s.log,
		Record:   func(line string) { _, _ = fmt.Fprintln(log, s.detector().Mask(line)) },
		OnChange: s.announcing(control.EventStatus),
	})
	s.onClose(s.tunnel.Close)
	s.commands.otherOwners = append(s.commands.otherOwners, s.tunnel.Owns)
	s.config.OnChange(func() { s.tunnel.Sync(false) })
	s.onStart = append(s.onStart, func() { s.tunnel.Serve(s.ports.mcpURL()) })
	s.onStop = append(s.onStop, func() { s.tunnel.Serve("") })
}

func (s *Server) tunnelRoutes(mux *api.Mux) {
	api.Handle(mux, "GET /tunnel", func(*http.Request) (control.Tunnel, error) { return s.tunnel.Status(), nil })
	api.HandleBody(mux, "PATCH /tunnel", func(r *http.Request, change control.TunnelChange) (_ control.Tunnel, err error) {
		if change.MaxMode != "" {
			err = s.tokens.SetTunnelMode(r.Context(), change.MaxMode)
			s.approvals.Recheck()
		}
		if err == nil && change.Key != nil {
			err = s.tunnel.SetKey(*change.Key)
		}
		if err == nil {
			err = s.config.ChangeTunnel(r.Context(), change)
		}
		// The user has just put something right, and should not wait for the next attempt.
		s.tunnel.Sync(err == nil && (change.Key != nil || s.tunnel.Status().State == control.TunnelFailed))
		return s.tunnel.Status(), err
	})
	api.Handle(mux, "POST /tunnel/update", func(r *http.Request) (control.Tunnel, error) {
		err := s.tunnel.Update(r.Context())
		return s.tunnel.Status(), err
	})
	api.Handle(mux, "GET /tunnel/logs", func(r *http.Request) ([]string, error) {
		lines, err := count(r.URL.Query(), "lines")
		if err != nil {
			return nil, err
		}
		return logs.Tail(s.tunnelLogDir(), min(cmp.Or(lines, 100), maxPage))
	})
}
