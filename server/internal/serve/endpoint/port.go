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

	"deskhand/server/internal/core/api"
)

// closeGrace is how long cancelled calls get to send their replies.
const closeGrace = 5 * time.Second

// Port is an Endpoint open on a listener.
type Port struct {
	services *Services
	guests   Guests
	http     *http.Server
	// heartbeat is a URL that only this process knows.
	heartbeat url.URL

	// serving ends at Close, and with it every call.
	serving context.Context
	cancel  context.CancelFunc
	// posts is held for reading by each request that owes a reply.
	posts sync.RWMutex
}

// Guests are the ways in for a client that has no token.
type Guests struct {
	// Pairing serves every path but MCP's.
	Pairing http.Handler
	// Admitted says whether one may call all the same, as the anonymous client.
	Admitted func() bool
}

// Serve serves a listener until the Port is closed.
func (e *Endpoint) Serve(listener net.Listener, guests Guests) *Port {
	p := &Port{
		services:  &e.services,
		guests:    guests,
		heartbeat: url.URL{Scheme: "http", Host: listener.Addr().String(), Path: "/" + rand.Text()},
	}
	p.serving, p.cancel = context.WithCancel(context.Background())
	p.http = &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(e.services.Log.Handler(), slog.LevelWarn),
		Handler:           api.WithRequestID(localOnly(p.admit(http.HandlerFunc(e.route)))),
	}
	go p.http.Serve(listener) //nolint:errcheck // it ends at Close; the watchdog sees any other end
	return p
}

// Heartbeat connects to the port as a client would, and waits for an answer.
func (p *Port) Heartbeat(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.heartbeat.String(), nil)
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
func (p *Port) Close() {
	p.cancel()
	replied := make(chan struct{})
	go func() {
		p.posts.Lock()
		defer p.posts.Unlock()
		close(replied)
	}()
	select {
	case <-replied:
	case <-time.After(closeGrace):
	}
	_ = p.http.Close() // nothing is left to do about a failure
}
