package operator

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"deskhand/server/control/socket"
	"deskhand/server/fault"
	"deskhand/server/internal/core/api"
)

type connKey struct{}

// serve serves a listener until Close.
func (o *Operator) serve(listener net.Listener, handler http.Handler) {
	ctx, cancel := context.WithCancel(context.Background())
	server := &http.Server{
		Handler:           api.WithRequestID(handler),
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(o.Log.Handler(), slog.LevelWarn),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, connKey{}, conn)
		},
	}
	go server.Serve(listener) //nolint:errcheck // it ends at Close
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closers = append(o.closers, func() error {
		cancel() // event streams would never end by themselves
		waiting, done := context.WithTimeout(context.Background(), time.Second)
		defer done()
		_ = server.Shutdown(waiting) // so that the reply to POST /quit is still sent
		return server.Close()
	})
}

// refuseOwnProcesses keeps a command that an agent ran from answering for the user.
func (o *Operator) refuseOwnProcesses(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Whoever waits for a launch must not find it "stopped" on its way up.
		select {
		case <-o.Launched:
		case <-r.Context().Done():
			return
		}
		conn, _ := r.Context().Value(connKey{}).(net.Conn)
		pid, err := socket.PeerPID(conn)
		if err != nil || o.ownsProcess(pid) {
			o.Log.Warn("the control socket refused a process", "pid", pid, "error", err)
			api.WriteError(w, fault.Errorf(fault.Denied, "a process that Deskhand started may not control it").
				WithHint("The user can run this in a terminal of their own."))
			return
		}
		next.ServeHTTP(w, r)
	})
}
