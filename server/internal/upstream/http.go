package upstream

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/internal/core/config"
	"deskhand/server/internal/upstream/auth"
)

var errOwnPort = fault.Errorf(fault.InvalidArgument, "that address is Deskhand's own, which cannot be its own upstream")

// isSelf reports whether a host and port are Deskhand's.
func (h *Hub) isSelf(host, port string) bool {
	number, _ := strconv.ParseUint(port, 10, 16)
	address, _ := netip.ParseAddr(host)
	return number != 0 && (config.IsLoopback(host) || address.IsUnspecified()) && h.services.IsOwnPort(uint16(number))
}

// newTransport judges each address as it is dialled, whatever name or redirect led there.
func (h *Hub) newTransport() *http.Transport {
	dialer := net.Dialer{Timeout: 15 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		if host, port, _ := net.SplitHostPort(address); h.isSelf(host, port) {
			return errOwnPort
		}
		return nil
	}}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 2 * maxReplies
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, unsent("it cannot be reached", err)
		}
		return conn, nil
	}
	return transport
}

// roundTripper carries one link's requests. It gives the entry's headers and the
// user's token to the server's own origin only.
type roundTripper struct {
	*link
	entry    control.ServerEntry
	origin   *url.URL
	account  *auth.Account
	log      *serverLog
	network  *http.Transport
	throttle throttle
	// replies bounds the posts that answer the server's own requests, each of which takes a socket.
	replies chan struct{}
}

const maxReplies = 16

func (s *server) overHTTP(entry control.ServerEntry, kind control.ServerKind) dialer {
	return func(l *link) (mcp.Transport, error) {
		origin, err := url.Parse(entry.URL)
		if err != nil {
			return nil, errors.Unwrap(err) // without the URL and its secrets
		}
		w := &roundTripper{
			link:     l,
			entry:    entry,
			origin:   origin,
			account:  s.account,
			log:      s.log,
			network:  s.hub.newTransport(),
			throttle: newThrottle(),
			replies:  make(chan struct{}, maxReplies),
		}
		l.release, l.kind = w.network.CloseIdleConnections, kind
		client := &http.Client{Transport: w}
		if kind == control.ServerSSE {
			return &mcp.SSEClientTransport{Endpoint: entry.URL, HTTPClient: client, MaxEventSize: maxMessage}, nil
		}
		return &mcp.StreamableClientTransport{Endpoint: entry.URL, HTTPClient: client, MaxEventSize: maxMessage}, nil
	}
}

func (w *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodPost && request.Context().Value(ownRequest{}) == nil {
		select {
		case w.replies <- struct{}{}:
			defer func() { <-w.replies }()
		default: // the server sends too many requests, so drop this reply; an error would end the connection
			return &http.Response{StatusCode: http.StatusAccepted, Body: http.NoBody}, request.Body.Close()
		}
	}
	// The SDK makes some requests under a context that nothing ends.
	ctx, cancel := context.WithCancel(request.Context())
	stop := context.AfterFunc(w.life, cancel)
	done := func() {
		stop()
		cancel()
	}
	response, err := w.send(request.Clone(ctx))
	if err != nil {
		done()
		return nil, err
	}
	body := &responseBody{Reader: throttledReader{response.Body, w.throttle}, inner: response.Body, done: done}
	isStream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	if !isStream || response.StatusCode >= http.StatusMultipleChoices {
		body.Reader = http.MaxBytesReader(nil, io.NopCloser(body.Reader), maxMessage)
	}
	response.Body = body
	return response, nil
}

func (w *roundTripper) send(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != w.origin.Scheme || !strings.EqualFold(request.URL.Host, w.origin.Host) {
		request.Header.Del("Authorization")
		return w.network.RoundTrip(request)
	}
	for name, value := range w.entry.Headers {
		request.Header.Set(name, value)
	}
	hasOwnAuth := request.Header.Get("Authorization") != ""
	var token string
	for retried := false; ; retried = true {
		if !hasOwnAuth {
			var err error
			token, err = w.account.Token(w.entry.URL, token, w.network)
			if err != nil {
				return nil, &notSentError{err}
			}
			w.log.hideToken(token)
			if token != "" {
				request.Header.Set("Authorization", "Bearer "+token)
			}
		}
		response, err := w.network.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		status := response.StatusCode
		// A streamable server need not offer the stream that a GET asks for.
		optional := request.Method == http.MethodGet && w.accepted.Load()
		refused := status == http.StatusUnauthorized || status == http.StatusForbidden
		if optional || !refused {
			w.accepted.Store(true)
			return response, nil
		}
		_ = response.Body.Close()
		switch {
		case hasOwnAuth || status == http.StatusForbidden:
			return nil, unsent("it refused the request with "+http.StatusText(status), nil)
		case token == "" || retried:
			return nil, &notSentError{auth.ErrNeedsLogin}
		case request.GetBody != nil:
			// A request that was not admitted has not run, so it may go again with a fresh token.
			if request.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

type responseBody struct {
	io.Reader
	inner io.Closer
	done  func()
}

func (b *responseBody) Close() error {
	defer b.done()
	return b.inner.Close()
}
