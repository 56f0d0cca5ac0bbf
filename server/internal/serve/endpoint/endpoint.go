// Package endpoint serves MCP over streamable HTTP, and hands every tool call
// to the gate.
package endpoint

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/internal/core/api"
	"deskhand/server/internal/core/catalog"
	"deskhand/server/internal/core/gate"
	"deskhand/server/internal/core/tool"
)

// Path is where MCP is served.
const Path = "/mcp"

const protocolHeader = "Mcp-Protocol-Version"

// Sessions of clients that left without a word are dropped after this.
const sessionTimeout = 24 * time.Hour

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

// Endpoint is the MCP server. Its sessions outlast a Port, since most clients
// would not start a new one by themselves after Stop and Start.
type Endpoint struct {
	services Services
	mcp      *mcp.Server
	// Protocol 2026-07-28 is served only by a stateless handler, where older
	// clients could not cancel. So there are two, over one server.
	withSessions, withoutSessions http.Handler
}

// New makes an Endpoint.
func New(services Services) *Endpoint {
	e := &Endpoint{services: services}
	e.mcp = e.newMCPServer()
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return e.mcp },
			&mcp.StreamableHTTPOptions{
				Stateless:                    stateless,
				SessionTimeout:               sessionTimeout,
				MaxRequestBodyBytes:          api.MaxBody,
				PropagateRequestCancellation: true,
			})
	}
	e.withSessions = handler(false)
	e.withoutSessions = handler(true)
	return e
}

func (e *Endpoint) route(w http.ResponseWriter, r *http.Request) {
	if isStateless(r) {
		e.withoutSessions.ServeHTTP(w, r)
	} else {
		e.withSessions.ServeHTTP(w, r)
	}
}

// Close ends the sessions.
func (e *Endpoint) Close() error {
	for session := range e.mcp.Sessions() {
		go session.Close() // it waits for calls, which must not hold up a quit
	}
	return nil
}

func isStateless(r *http.Request) bool {
	return r.Header.Get(protocolHeader) >= "2026-07-28" || r.Header.Get(control.BridgeHeader) != ""
}
