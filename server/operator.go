package server

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"deskhand/server/control"
	"deskhand/server/control/socket"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
)

// openOperator serves the operator's API, in memory and on the control socket.
func (s *Server) openOperator() error {
	mux := api.NewMux()
	s.events.Routes(mux)
	s.lifecycleRoutes(mux)
	s.approvalRoutes(mux)
	s.accessRoutes(mux)
	s.appRoutes(mux)
	s.callRoutes(mux)
	s.undoRoutes(mux)
	s.restoreRoutes(mux)
	s.recordRoutes(mux)
	s.metricRoutes(mux)
	s.panelRoutes(mux)
	s.checkRoutes(mux)
	s.commands.routes(mux)
	s.desktopRoutes(mux)
	s.notesRoutes(mux)
	s.upstreams.Routes(mux, machineOf)
	s.workflowRoutes(mux)
	s.loopRoutes(mux)
	s.pluginRoutes(mux)
	s.tunnelRoutes(mux)

	s.operator, s.memory = mux, api.NewMemoryListener()
	s.serveHTTP(s.memory, mux)
	if s.options.Private {
		return nil
	}
	listener, err := socket.Listen(s.home)
	if err != nil {
		return err
	}
	s.serveHTTP(listener, s.refuseOwnProcesses(mux))
	return nil
}

type connKey struct{}

// serveHTTP serves a listener until Close.
func (s *Server) serveHTTP(listener net.Listener, handler http.Handler) *http.Server {
	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{
		Handler:           api.WithRequestID(handler),
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
	go server.Serve(listener) //nolint:errcheck // it ends at Close
	s.onClose(func() error {
		cancel() // event streams would never end by themselves
		patience, done := context.WithTimeout(context.Background(), time.Second)
		defer done()
		_ = server.Shutdown(patience) // it lets the reply to a quit out
		return server.Close()
	})
	return server
}

// refuseOwnProcesses keeps a command that an agent ran from answering for the user.
func (s *Server) refuseOwnProcesses(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Whoever waits for a launch must not find it "stopped" on its way up.
		select {
		case <-s.launched:
		case <-r.Context().Done():
			return
		}
		conn, _ := r.Context().Value(connKey{}).(net.Conn)
		if pid, err := socket.PeerPID(conn); err != nil || s.commands.owns(pid) {
			s.log.Warn("the control socket refused a process", "pid", pid, "error", err)
			api.WriteError(w, fault.Errorf(fault.Denied, "a process that Deskhand started may not control it").
				WithHint("The user can run this in a terminal of their own."))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) lifecycleRoutes(mux *api.Mux) {
	// then makes a route that acts, and answers with the status.
	then := func(pattern string, act func(context.Context) error) {
		api.Handle(mux, pattern, func(r *http.Request) (control.Status, error) {
			err := act(r.Context())
			return s.status(r.Context()), err
		})
	}
	then("GET /status", func(context.Context) error { return nil })
	then("POST /start", s.Start)
	then("POST /stop", func(context.Context) error { s.Stop(); return nil })
	then("POST /restart", s.restart)
	then("POST /quit", func(context.Context) error { s.quitOnce.Do(func() { close(s.quit) }); return nil })
	then("POST /show", func(context.Context) error { s.publish(control.EventShow); return nil })
	api.HandleBody(mux, "PUT /mode", func(r *http.Request, change control.ModeChange) (control.Status, error) {
		err := s.config.SetMode(r.Context(), change.Mode)
		s.log.Info("the mode was set", "mode", s.config.Current().Mode)
		return s.status(r.Context()), err
	})
}
