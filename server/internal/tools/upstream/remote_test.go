package upstream_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
	"deskhand/server/testenv"
)

func (f *fixture) handler(kind string) http.Handler {
	server := f.Server()
	get := func(*http.Request) *mcp.Server { return server }
	if kind == "sse" {
		return mcp.NewSSEHandler(get, nil)
	}
	return mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: kind == "stateless"})
}

// patientListener accepts again when Wine wakes it with nothing to accept, which would end its server.
type patientListener struct{ net.Listener }

func (l patientListener) Accept() (net.Conn, error) {
	const ioIncomplete = syscall.Errno(996) // ERROR_IO_INCOMPLETE
	for {
		conn, err := l.Listener.Accept()
		if !errors.Is(err, ioIncomplete) {
			return conn, err
		}
	}
}

// host serves a handler for the test.
func (f *fixture) host(handler http.HandlerFunc) *httptest.Server {
	site := httptest.NewUnstartedServer(handler)
	site.Listener = patientListener{site.Listener}
	site.Start()
	f.t.Cleanup(func() {
		_ = site.Config.Close() // its streams would keep Close waiting
		site.CloseClientConnections()
	})
	return site
}

func TestRemoteServers(t *testing.T) {
	for _, kind := range []string{"http", "sse"} {
		t.Run(kind, func(t *testing.T) {
			f := start(t, control.ModeTrust, reading("echo"), writing("wait"))
			handler := f.handler(kind)
			site := f.host(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Api-Key") != "open sesame" {
					w.WriteHeader(http.StatusForbidden)
					return
				}
				handler.ServeHTTP(w, r)
			})
			has(t, f.add(control.ServerEntry{Name: "keyless", URL: site.URL}).Health.Detail, "Forbidden")
			f.add(control.ServerEntry{
				Name:    "up",
				URL:     site.URL,
				Headers: map[string]string{"X-Api-Key": "open sesame"},
			})
			f.approve("up")
			has(t, string(f.server().Kind), kind)
			f.checkProgressAndCancellation()
			f.checkKeptSecret("open sesame")
		})
	}
}

func TestHeadersStayWithTheirServer(t *testing.T) {
	f := start(t, control.ModeTrust, reading("echo"))
	handler := f.handler("stateless")
	elsewhere := f.host(func(w http.ResponseWriter, r *http.Request) {
		lacks(t, text(r.Header), "sesame")
		handler.ServeHTTP(w, r)
	})
	site := f.host(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	})
	f.add(control.ServerEntry{
		Name:    "up",
		URL:     site.URL,
		Headers: map[string]string{"X-Api-Key": "sesame", "Authorization": "Bearer sesame"},
	})
	f.approve("up")
	f.up("", "echo", nil)
}

func TestAServerThatIsBackIsUsedAtOnce(t *testing.T) {
	for _, kind := range []string{"http", "sse", "stateless"} {
		t.Run(kind, func(t *testing.T) {
			f := start(t, control.ModeTrust, reading("echo"), writing("wait"))
			var running atomic.Pointer[http.Handler]
			restart := func() { running.Store(new(f.handler(kind))) } // it knows no session
			restart()
			site := f.host(func(w http.ResponseWriter, r *http.Request) {
				if handler := running.Load(); handler != nil {
					(*handler).ServeHTTP(w, r)
				} else {
					w.WriteHeader(http.StatusBadGateway)
				}
			})
			f.add(control.ServerEntry{Name: "up", URL: site.URL})
			f.approve("up")
			restart()
			f.up("", "echo", nil)

			go func() {
				f.awaitCalls(2)
				running.Store(nil)
				site.CloseClientConnections()
			}()
			f.up(fault.Uncertain, "wait", nil)
			// Ten failures put the next try in the background minutes away.
			for range 10 {
				f.up(fault.Unavailable, "echo", nil)
			}
			has(t, f.OK("retrieve_tools", args{"query": "echo"}).Head, "up:echo")
			restart()
			f.up("", "echo", nil)
			if calls := f.Noted("calls"); !slices.Equal(calls, []string{"echo", "wait", "echo"}) {
				t.Errorf("the calls were %v", calls)
			}
			must(t, f.Set("go"))
		})
	}
}

func TestAFloodOfRequestsTakesFewSockets(t *testing.T) {
	const pings, few = 500, 16
	f := start(t, control.ModeTrust, reading("echo"))
	upstream := f.Server()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return upstream }, nil)
	var replies atomic.Int64
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		switch {
		case r.Method == http.MethodGet:
			w.Header().Set("Content-Type", "text/event-stream")
			for id := range pings {
				_, _ = fmt.Fprintf(w, "data: {\"jsonrpc\":\"2.0\",\"id\":%d,\"method\":\"ping\"}\n\n", id)
			}
			_, _ = io.WriteString(w,
				`data: {"jsonrpc":"2.0","method":"notifications/message","params":{"data":"the last"}}`+"\n\n")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case bytes.Contains(body, []byte(`"result"`)):
			replies.Add(1)
			<-r.Context().Done()
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	defer web.Close()
	defer web.CloseClientConnections()
	f.add(control.ServerEntry{Name: "up", URL: web.URL})
	testenv.Eventually(t, "the flood to be read", func() bool { return strings.Contains(f.log(), "the last") })
	f.approve("up")
	f.up("", "echo", nil)
	if replies.Load() > few {
		t.Errorf("%d replies are under way", replies.Load())
	}
	must(t, f.Operator.RemoveServer(t.Context(), "up"))
}
