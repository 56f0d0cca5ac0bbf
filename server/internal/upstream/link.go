package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"deskhand/server/control"
	"deskhand/server/fault"
)

const (
	maxMessage = 32 << 20
	maxTools   = 5000
	// handshakeTimeout leaves npx time to fetch a package.
	handshakeTimeout = 2 * time.Minute
	listTimeout      = 15 * time.Second
	// defaultProtocol is offered first: some servers end at the probe for a newer one.
	defaultProtocol = "2025-11-25"
)

var (
	errTooLarge  = fmt.Errorf("it sent a message of over %d MiB", maxMessage>>20)
	errMalformed = errors.New("it sent a malformed message")
)

func (n *notSentError) Error() string { return n.reason.Error() }
func (n *notSentError) Unwrap() error { return n.reason }

// dialer opens a transport, and sets the link's release.
type dialer func(*link) (mcp.Transport, error)

// link is one connection to a server.
type link struct {
	session *mcp.ClientSession
	// ctx ends when the link is to end, and life once its session has closed or has had time to.
	ctx, life context.Context
	cancel    context.CancelCauseFunc
	release   func()
	// kind is the transport that a remote server accepted.
	kind control.ServerKind
	// gone is closed when nothing is left of it.
	gone     chan struct{}
	accepted atomic.Bool
	calls    atomic.Int64
	// listeners holds, by progress token, a chan string for each call under way.
	listeners sync.Map
}

// open connects with the first transport, and the first protocol version, that the server accepts.
func (s *server) open(ctx context.Context) (*link, error) {
	dialers, err := s.dialers(ctx)
	if err != nil {
		return nil, err
	}
	var firstErr error
	for _, dial := range dialers {
		l, err := s.handshake(ctx, dial, defaultProtocol)
		if serverErrorIn(err) != nil {
			if newer, err := s.handshake(ctx, dial, ""); err == nil {
				return newer, nil
			}
		}
		_, notSent := errors.AsType[*notSentError](err)
		if err == nil || notSent || errors.Is(err, errNoAnswer) {
			return l, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, firstErr
}

// handshake opens a link that lasts no longer than ctx.
func (s *server) handshake(ctx context.Context, dial dialer, protocol string) (*link, error) {
	if !s.beginWork() {
		return nil, errStopped
	}
	l := &link{gone: make(chan struct{}), release: func() {}}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	life, endLife := context.WithCancel(context.Background())
	l.life = life
	finish := func() {
		endLife()
		l.release()
		close(l.gone)
		s.endWork()
	}
	transport, err := dial(l)
	if err == nil {
		timer := time.AfterFunc(min(handshakeTimeout, s.callLimit), func() { l.cancel(errNoAnswer) })
		stop := context.AfterFunc(l.ctx, endLife)
		l.session, err = catchPanic(func() (*mcp.ClientSession, error) {
			return s.client(l).Connect(life, transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
		})
		timer.Stop()
		stop()
	}
	if err != nil {
		l.cancel(err)
		finish()
		return nil, context.Cause(l.ctx)
	}
	go func() {
		err := l.session.Wait()
		l.cancel(cmp.Or(err, errors.New("it closed the connection")))
	}()
	context.AfterFunc(l.ctx, func() {
		forceClose := time.AfterFunc(time.Second, func() {
			endLife()
			l.release()
		})
		_ = l.session.Close() // the server may have gone
		forceClose.Stop()
		finish()
	})
	return l, nil
}

func (s *server) client(l *link) *mcp.Client {
	client := mcp.NewClient(&mcp.Implementation{Name: "deskhand", Version: s.hub.services.Version}, &mcp.ClientOptions{
		// A server gets no roots, no model and no way to ask the user.
		Capabilities:           &mcp.ClientCapabilities{},
		MultiRoundTrip:         &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { s.listSoon() },
		LoggingMessageHandler: func(_ context.Context, request *mcp.LoggingMessageRequest) {
			if request.Params != nil {
				text, _ := json.Marshal(request.Params.Data) // it came as JSON
				s.log.logOutput("message", text)
			}
		},
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			l.progress(request.Params)
		},
	})
	client.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			// The SDK handles others too, and panics with a lock held at one without params.
			switch method {
			case "ping", "roots/list", "notifications/tools/list_changed", "notifications/message",
				"notifications/progress":
				return next(ctx, method, request)
			}
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "Deskhand does not offer that"}
		}
	})
	client.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
				list.TTLMs = 0 // a cached list would hide a change
			}
			return result, err
		}
	})
	return client
}

func (l *link) progress(params *mcp.ProgressNotificationParams) {
	if params == nil {
		return
	}
	listener, ok := l.listeners.Load(fmt.Sprint(params.ProgressToken))
	if !ok {
		return
	}
	count := fmt.Sprint(params.Progress)
	if params.Total > 0 {
		count += fmt.Sprint(" of ", params.Total)
	}
	select {
	case listener.(chan string) <- cmp.Or(fmt.Sprintf("%.300s", params.Message), count):
	default: // a client that does not keep up holds up no other call
	}
}

// ownRequest marks the context of a request of Deskhand's.
type ownRequest struct{}

// request runs send under a context that also ends with the link.
func request[T any](ctx context.Context, l *link, send func(context.Context) (T, error)) (answer T, err error) {
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, ownRequest{}, true))
	defer cancel(nil)
	stop := context.AfterFunc(l.ctx, func() { cancel(context.Cause(l.ctx)) })
	defer stop()
	answer, err = catchPanic(func() (T, error) { return send(ctx) })
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer, err
}

func (l *link) list(ctx context.Context, within time.Duration) ([]*mcp.Tool, error) {
	offers := l.session.InitializeResult().Capabilities
	if offers != nil && offers.Tools == nil && (offers.Prompts != nil || offers.Resources != nil) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, within, errNoAnswer)
	defer cancel()
	return request(ctx, l, func(ctx context.Context) (tools []*mcp.Tool, _ error) {
		var cursor string
		for range maxTools {
			page, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
			if err != nil {
				return nil, err
			}
			tools = append(tools, page.Tools...)
			cursor = page.NextCursor
			if len(tools) > maxTools {
				break
			}
			if cursor == "" {
				return tools, nil
			}
		}
		return nil, fault.Errorf(fault.TooLarge, "it has over %d tools, or pages of them", maxTools)
	})
}

var progressTokens atomic.Int64

func (l *link) call(
	ctx context.Context,
	name string,
	args json.RawMessage,
	progress chan string,
) (*mcp.CallToolResult, error) {
	l.calls.Add(1)
	defer l.calls.Add(-1)
	token := fmt.Sprint("call-", progressTokens.Add(1))
	l.listeners.Store(token, progress)
	defer l.listeners.Delete(token)
	return request(ctx, l, func(ctx context.Context) (*mcp.CallToolResult, error) {
		return l.session.CallTool(ctx, &mcp.CallToolParams{
			Meta:      mcp.Meta{"progressToken": token},
			Name:      name,
			Arguments: args,
		})
	})
}

// dialers returns the ways to reach the server, in the order in which to try them.
func (s *server) dialers(ctx context.Context) ([]dialer, error) {
	if s.plugin != nil {
		command, err := s.plugin.Command(ctx)
		if err != nil {
			return nil, &notSentError{err}
		}
		return []dialer{s.overStdio(command)}, nil
	}
	entry, secrets, err := s.hub.resolve(s.ServerEntry)
	if err != nil {
		return nil, err
	}
	s.log.hide(secrets)
	switch {
	case entry.Command != "":
		command, err := s.hub.commandOf(entry)
		return []dialer{s.overStdio(command)}, err
	case entry.Type == "":
		return []dialer{s.overHTTP(entry, control.ServerHTTP), s.overHTTP(entry, control.ServerSSE)}, nil
	}
	return []dialer{s.overHTTP(entry, entry.Type)}, nil
}
