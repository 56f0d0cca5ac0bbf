package netguard

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

const dialTimeout = 15 * time.Second

// Failure is a request that did not go out.
type Failure struct {
	To Origin
	// Reason is empty if it was allowed, and Err says what went wrong.
	Reason Reason
	Err    error
}

// Proxy serves one session on loopback.
type Proxy struct {
	address netip.AddrPort
	server  *http.Server
	forward *httputil.ReverseProxy
	failed  func(Failure)
	stop    context.CancelFunc

	mu sync.Mutex
	judge
}

type routeKey struct{}

// route is where a request was judged to go.
type route struct {
	to        Origin
	addresses []netip.Addr
}

// Start opens a proxy, which calls failed for each request that it does not pass on.
func Start(rules Rules, failed func(Failure)) (*Proxy, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	if rules.ZoneOf == nil {
		rules.ZoneOf = ZoneOf
	}
	ctx, stop := context.WithCancel(context.Background())
	silent := log.New(io.Discard, "", 0) // its lines would hold URLs
	p := &Proxy{
		address: netip.MustParseAddrPort(listener.Addr().String()),
		failed:  failed,
		stop:    stop,
		judge:   judge{Rules: rules, admitted: map[Origin]bool{}},
	}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return p.dial(ctx, ctx.Value(routeKey{}).(route))
		},
		DisableCompression:  true,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     30 * time.Second,
	}
	context.AfterFunc(ctx, transport.CloseIdleConnections)
	p.forward = &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      silent,
		ErrorHandler: func(_ http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				failed(Failure{To: r.Context().Value(routeKey{}).(route).to, Err: err})
			}
			panic(http.ErrAbortHandler) // an error page would pass for the site's own
		},
	}
	p.server = &http.Server{
		Handler:     http.HandlerFunc(p.serve),
		ErrorLog:    silent,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go p.server.Serve(listener) //nolint:errcheck // it ends at Close
	return p, nil
}

// DeadEnd is a proxy that passes nothing on.
func DeadEnd() (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = conn.Close()
		}
	}()
	return listener, nil
}

// Address is where it listens.
func (p *Proxy) Address() netip.AddrPort { return p.address }

// Close ends all of its connections.
func (p *Proxy) Close() {
	p.stop()
	_ = p.server.Close() // it only closes
}

// Admit lets every page of the session reach a private origin.
func (p *Proxy) Admit(origin Origin) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.admitted[origin] = true
}

// Refuses says why an origin can never be reached, as far as its spelling tells.
func (r Rules) Refuses(origin Origin) Reason {
	if r.ZoneOf == nil {
		r.ZoneOf = ZoneOf
	}
	_, reason := (&judge{Rules: r}).checkAddresses(origin, literalAddresses(origin))
	return reason
}

// literalAddresses are those that an origin has without a look-up: it is an address, or localhost.
func literalAddresses(origin Origin) []netip.Addr {
	if address, err := netip.ParseAddr(origin.Host); err == nil {
		return []netip.Addr{address}
	}
	if origin.isLocalhost() {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	return nil
}

// judgeRequest resolves an origin once, and judges a request to it.
func (p *Proxy) judgeRequest(ctx context.Context, to Origin, from Sender) (route, bool) {
	if strings.HasSuffix(to.Host, ".invalid") { // the browser's own requests to its maker
		return route{}, false
	}
	r, reason, err := p.findRoute(ctx, to, from)
	if reason != "" || err != nil {
		p.failed(Failure{To: to, Reason: reason, Err: err})
		return r, false
	}
	return r, true
}

func (p *Proxy) findRoute(ctx context.Context, to Origin, from Sender) (route, Reason, error) {
	// Before the look-up, since a name can carry data out.
	if reason, err := p.checkBarriers(route{to, literalAddresses(to)}); reason != "" || err != nil {
		return route{}, cmp.Or(p.Refuses(to), reason), err
	}
	r, err := resolve(ctx, to)
	if err != nil {
		return r, "", err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return r, p.decide(to, r.addresses, from), nil
}

func (p *Proxy) checkBarriers(r route) (Reason, error) {
	switch {
	case p.Walls != nil:
		return p.Walls(r.to)
	case p.Loopback != nil && slices.ContainsFunc(r.addresses, isUsualLoopback):
		return p.Loopback(r.to)
	}
	return "", nil
}

// dial asks the barriers again before it sends anything, since a port may have changed hands meanwhile.
func (p *Proxy) dial(ctx context.Context, r route) (net.Conn, error) {
	conn, err := r.dial(ctx)
	if err != nil {
		return nil, err
	}
	if reason, err := p.checkBarriers(r); reason != "" || err != nil {
		_ = conn.Close()
		return nil, cmp.Or(err, errors.New(string(reason)))
	}
	return conn, nil
}

func (r route) dial(ctx context.Context) (net.Conn, error) {
	var first error
	for _, address := range r.addresses {
		dialer := net.Dialer{Timeout: max(dialTimeout/time.Duration(len(r.addresses)), 3*time.Second)}
		conn, err := dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(address.Unmap(), r.to.Port).String())
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

func senderOf(header http.Header) Sender {
	page, _ := OriginOf(cmp.Or(header.Get("Origin"), header.Get("Referer"))) // an opaque one has no host
	site := header.Get("Sec-Fetch-Site")
	if page.Host == "" && (site != "" && site != "none" || header.Get("Origin") != "") {
		page = Origin{Port: 1} // some page, which does not say who it is
	}
	return Sender{Page: page, Inside: site == "same-origin", CrossSite: site == "cross-site"}
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		p.tunnel(w, r)
		return
	}
	to, valid := OriginOf(r.URL.Scheme + "://" + r.URL.Host)
	if valid && !to.Secure {
		if judged, ok := p.judgeRequest(r.Context(), to, senderOf(r.Header)); ok {
			p.forward.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, judged)))
			return
		}
	}
	panic(http.ErrAbortHandler)
}

// tunnel carries TLS, or a plain WebSocket, whose handshake says who opened it.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	stopWatching := context.AfterFunc(r.Context(), func() { _ = client.Close() })
	defer stopWatching()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	const tlsHandshake, longestHead = 0x16, 256 << 10
	to, valid := OriginOf("http://" + r.Host)
	first, err := buffered.Peek(1)
	if !valid || err != nil {
		return
	}
	var read bytes.Buffer
	from := Sender{Hidden: true}
	to.Secure = first[0] == tlsHandshake
	if !to.Secure {
		recorded := io.TeeReader(io.LimitReader(buffered, longestHead), &read)
		handshake, err := http.ReadRequest(bufio.NewReader(recorded))
		if err != nil {
			return
		}
		from = senderOf(handshake.Header)
	}
	judged, ok := p.judgeRequest(r.Context(), to, from)
	if !ok {
		return
	}
	server, err := p.dial(r.Context(), judged)
	if err != nil {
		p.failed(Failure{To: to, Err: err})
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, io.MultiReader(&read, buffered)) // either side may hang up
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
