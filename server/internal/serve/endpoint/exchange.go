package endpoint

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const exchangeExtraKey = "exchange"

type exchangeKey struct{}

// exchange is one HTTP request as its tool call sees it.
type exchange struct {
	http.ResponseWriter
	client    string
	requestID string
	// request ends when the client hangs up.
	request context.Context
	// serving ends when the port is closed.
	serving context.Context
	// stateless says that hanging up is how this client cancels.
	stateless bool
	// singleReply says that its protocol has no batches, so there is one reply.
	singleReply bool

	mu          sync.Mutex
	streamBegun bool
	ended       bool
	flushesHeld bool
}

func exchangeOf(request mcp.Request) *exchange {
	current, _ := request.GetExtra().TokenInfo.Extra[exchangeExtraKey].(*exchange)
	return current
}

func (x *exchange) Write(data []byte) (int, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	// A reply that nothing came before goes as plain JSON, which clients read
	// faster than a stream.
	message, isMessage := bytes.CutPrefix(data, []byte("event: message\ndata: "))
	if isMessage && x.flushesHeld && x.singleReply && !x.streamBegun {
		x.Header().Set("Content-Type", "application/json")
		x.Header().Set("Content-Length", strconv.Itoa(len(message)))
		_, err := x.ResponseWriter.Write(message)
		return len(data), err
	}
	x.streamBegun = true
	return x.ResponseWriter.Write(data)
}

// FlushError is what http.ResponseController calls.
func (x *exchange) FlushError() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.flushesHeld {
		return nil
	}
	return http.NewResponseController(x.ResponseWriter).Flush()
}

// holdFlushes lets a call's reply go out with the end of the response, which
// wakes the client once instead of twice.
func (x *exchange) holdFlushes() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.flushesHeld = true
}

// keepAlive sends the headers and a comment, for clients that give up on a
// reply whose first byte is slow.
func (x *exchange) keepAlive() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.ended {
		x.streamBegun = true
		_, _ = io.WriteString(x.ResponseWriter, ": working\n\n") // a failure ends x.request
		_ = http.NewResponseController(x.ResponseWriter).Flush()
	}
}

func (x *exchange) end() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.ended = true
}
