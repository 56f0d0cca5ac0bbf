// Package endpoint serves MCP over streamable HTTP, and hands every tool call
// to the gate.
package endpoint

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/internal/api"
	"deskhand/server/internal/catalog"
	"deskhand/server/internal/gate"
	"deskhand/server/internal/tool"
)

// Path is where MCP is served.
const Path = "/mcp"

const (
	// Sessions of clients that left without a word are dropped after this.
	sessionTimeout = 24 * time.Hour
	// closeGrace is how long cancelled calls get to send their replies.
	closeGrace = 5 * time.Second
)

// Services are what an Endpoint works with. All are required.
type Services struct {
	Version      string
	Gate         *gate.Gate
	Catalog      *catalog.Catalog
	Log          *slog.Logger
	Authenticate func(secret string) (control.Token, error)
	Identify     func(name string) (tool.Client, error)
	// Pulse is called for each heartbeat. If it hangs, the beat is missed.
	Pulse func(context.Context)
}

// Endpoint is one open MCP port.
type Endpoint struct {
	services Services
	mcp      *mcp.Server
	http     *http.Server
	// heartbeat is a URL that only this process knows.
	heartbeat url.URL

	// serving ends at Close, and with it every call.
	serving context.Context
	cancel  context.CancelFunc
	// posts is held for reading by each request that owes a reply.
	posts sync.RWMutex
}

// Serve serves a listener until Close.
func Serve(listener net.Listener, services Services) *Endpoint {
	e := &Endpoint{services: services, heartbeat: url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/" + rand.Text()}}
	e.serving, e.cancel = context.WithCancel(context.Background())
	e.mcp = e.newMCPServer()

	// Protocol 2026-07-28 is served only by a stateless handler, where older
	// clients could not cancel. So there are two, over one server.
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return e.mcp }, &mcp.StreamableHTTPOptions{
			Stateless: stateless, SessionTimeout: sessionTimeout, MaxRequestBodyBytes: api.MaxBody, PropagateRequestCancellation: true,
		})
	}
	withSessions, withoutSessions := handler(false), handler(true)
	e.http = &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(services.Log.Handler(), slog.LevelWarn),
		Handler: LocalOnly(e.admit(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if isStateless(r) {
				withoutSessions.ServeHTTP(w, r)
			} else {
				withSessions.ServeHTTP(w, r)
			}
		}))),
	}
	go e.http.Serve(listener) //nolint:errcheck // it ends at Close; the watchdog sees any other end
	return e
}

func isStateless(r *http.Request) bool {
	return r.Header.Get("Mcp-Protocol-Version") >= "2026-07-28" || r.Header.Get(control.BridgeHeader) != ""
}

// Heartbeat connects to the port as a client would, and waits for an answer.
func (e *Endpoint) Heartbeat(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.heartbeat.String(), nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// Close cancels the running calls, lets them reply, and closes the port.
func (e *Endpoint) Close() {
	e.cancel()
	replied := make(chan struct{})
	go func() {
		e.posts.Lock()
		defer e.posts.Unlock()
		close(replied)
	}()
	select {
	case <-replied:
	case <-time.After(closeGrace):
	}
	_ = e.http.Close() // nothing is left to do about a failure
	for session := range e.mcp.Sessions() {
		go session.Close() // it waits for calls, which must not hold up a stop
	}
}
