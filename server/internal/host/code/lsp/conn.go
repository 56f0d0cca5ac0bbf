// Package lsp is the client's side of the Language Server Protocol: its
// framing, the types that Deskhand uses, and its way of counting positions.
package lsp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"sync"
)

const maxMessage = 64 << 20

// ErrClosed means that the server has gone, or has stopped making sense.
var ErrClosed = errors.New("the language server has gone")

// Error is a server's refusal.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// The error codes that Deskhand tells apart.
const (
	MethodNotFound  = -32601
	ContentModified = -32801
	ServerCancelled = -32802
)

type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// Handler takes a server's requests and notifications, in order, and must not
// block. It gives a request's result, or nil for a method that it does not know.
type Handler func(method string, params json.RawMessage) json.RawMessage

// Conn is a connection to a server. It is safe for concurrent use.
type Conn struct {
	// Closed closes when nothing more will come from the server.
	Closed chan struct{}

	writing sync.Mutex
	out     io.Writer

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan message
}

// NewConn starts to read. Writes to out must not block for long.
func NewConn(in io.Reader, out io.Writer, handle Handler) *Conn {
	c := &Conn{Closed: make(chan struct{}), out: out, waiting: map[string]chan message{}}
	go func() {
		defer close(c.Closed)
		reader := bufio.NewReader(in)
		for {
			m, err := readMessage(reader)
			if err != nil {
				return
			}
			c.dispatch(m, handle)
		}
	}()
	return c
}

func readMessage(reader *bufio.Reader) (m message, err error) {
	header, err := textproto.NewReader(reader).ReadMIMEHeader()
	if err != nil {
		return m, err
	}
	size, err := strconv.Atoi(header.Get("Content-Length"))
	if err != nil || size > maxMessage {
		return m, fmt.Errorf("a message has the length %.20q", header.Get("Content-Length"))
	}
	body, err := io.ReadAll(io.LimitReader(reader, int64(size)))
	if err != nil {
		return m, err
	}
	return m, json.Unmarshal(body, &m)
}

func (c *Conn) dispatch(m message, handle Handler) {
	if m.Method == "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		if waiter := c.waiting[string(m.ID)]; waiter != nil {
			delete(c.waiting, string(m.ID))
			waiter <- m
		}
		return
	}
	reply := message{ID: m.ID, Result: handle(m.Method, m.Params)}
	if reply.Result == nil {
		reply.Error = &Error{MethodNotFound, "Deskhand does not offer " + m.Method}
	}
	if m.ID != nil {
		c.send(reply)
	}
}

// send leaves a broken pipe for the reader to notice.
func (c *Conn) send(m message) {
	m.Version = "2.0"
	body := Encode(m)
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = fmt.Fprintf(c.out, "Content-Length: %d\r\n\r\n%s", len(body), body)
}

// Encode marshals a value that cannot fail to marshal, and panics if it does.
func Encode[T any](value T) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// Notify sends a notification.
func Notify[P any](c *Conn, method string, params P) {
	c.send(message{Method: method, Params: Encode(params)})
}

// Call makes a request and waits for its result.
func Call[R, P any](ctx context.Context, c *Conn, method string, params P) (result R, err error) {
	answer := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := Encode(c.lastID)
	c.waiting[string(id)] = answer
	c.mu.Unlock()
	c.send(message{ID: id, Method: method, Params: Encode(params)})
	select {
	case m := <-answer:
		if m.Error != nil {
			return result, m.Error
		}
		if m.Result != nil {
			err = json.Unmarshal(m.Result, &result)
		}
		return result, err
	case <-c.Closed:
		return result, ErrClosed
	case <-ctx.Done():
		c.mu.Lock()
		delete(c.waiting, string(id))
		c.mu.Unlock()
		Notify(c, "$/cancelRequest", map[string]json.RawMessage{"id": id})
		return result, ctx.Err()
	}
}
