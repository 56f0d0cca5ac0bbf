// Package devtools finds and starts a Chromium browser, and speaks the DevTools
// protocol to it over a pipe, which unlike a port no other program can reach.
package devtools

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"

	"deskhand/server/fault"
)

// maxMessage is the longest that is read. A longer one ends the connection.
const maxMessage = 128 << 20

// ErrEnded is every call's error once the browser has gone.
var ErrEnded = fault.Errorf(fault.Unavailable, "the browser has ended, and its pages with it").
	WithHint("browser_open_page starts it again.")

// A page's text may hold a lone surrogate.
var lenient = jsonv2.AllowInvalidUTF8(true)

// RefusalError is the browser's answer to a call that it cannot make.
type RefusalError struct {
	Message string `json:"message"`
}

func (r *RefusalError) Error() string { return r.Message }

// Event is something that the browser tells of a target, or of itself.
type Event struct {
	From   Wire
	Method string
	params jsonv2.Value
}

// On passes an event to hear if it is of a kind.
func On[E any](event Event, kind cdp.Event[E], hear func(E)) {
	var params E
	if event.Method != kind.Method {
		return
	}
	if err := jsonv2.Unmarshal(event.params, &params, lenient); err == nil {
		hear(params)
	}
}

type request struct {
	ID        int    `json:"id"`
	SessionID string `json:"sessionId,omitempty"`
	Method    string `json:"method"`
	Params    any    `json:"params"`
}

type message struct {
	ID        int           `json:"id"`
	SessionID string        `json:"sessionId"`
	Method    string        `json:"method"`
	Params    jsonv2.Value  `json:"params"`
	Result    jsonv2.Value  `json:"result"`
	Error     *RefusalError `json:"error"`
}

type conn struct {
	ended chan struct{}

	mu      sync.Mutex
	out     io.Writer
	lastID  int
	waiting map[int]chan message
}

// Wire leads to the browser, or to one of its targets. It is safe for concurrent use.
type Wire struct {
	conn    *conn
	session string
}

func connect(out io.Writer) Wire {
	return Wire{conn: &conn{out: out, ended: make(chan struct{}), waiting: map[int]chan message{}}}
}

// read passes events to hear, in order. hear may Send, but not Call.
func (c *conn) read(in io.Reader, hear func(Event)) {
	defer close(c.ended)
	messages := bufio.NewScanner(in)
	messages.Buffer(make([]byte, 256<<10), maxMessage)
	messages.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, 0); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	})
	for messages.Scan() {
		var m message
		if jsonv2.Unmarshal(messages.Bytes(), &m, lenient) != nil {
			continue
		}
		if m.Method != "" {
			hear(Event{From: Wire{c, m.SessionID}, Method: m.Method, params: m.Params})
			continue
		}
		c.mu.Lock()
		answer := c.waiting[m.ID]
		c.mu.Unlock()
		if answer != nil {
			answer <- m
		}
	}
}

// To gives the wire of an attached target.
func (w Wire) To(session string) Wire { return Wire{w.conn, session} }

// Ended closes when the browser has gone.
func (w Wire) Ended() <-chan struct{} { return w.conn.ended }

func (w Wire) send(method string, params any, answer chan message) (id int, _ error) {
	c := w.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	encoded, err := jsonv2.Marshal(request{c.lastID, w.session, method, params}, lenient)
	if err != nil {
		return 0, err
	}
	if _, err := c.out.Write(append(encoded, 0)); err != nil {
		return 0, ErrEnded
	}
	if answer != nil {
		c.waiting[c.lastID] = answer
	}
	return c.lastID, nil
}

// Send makes a call whose answer does not matter.
func Send[P, R any](w Wire, command cdp.Command[P, R], params P) {
	_, _ = w.send(command.Method, params, nil) // the next Call finds a browser that has ended
}

// Call makes a call, and waits for its answer.
func Call[P, R any](ctx context.Context, w Wire, command cdp.Command[P, R], params P) (result R, _ error) {
	answer := make(chan message, 1)
	id, err := w.send(command.Method, params, answer)
	if err != nil {
		return result, err
	}
	defer func() {
		w.conn.mu.Lock()
		defer w.conn.mu.Unlock()
		delete(w.conn.waiting, id)
	}()
	select {
	case m := <-answer:
		if m.Error != nil {
			return result, m.Error
		}
		err := jsonv2.Unmarshal(m.Result, &result, lenient)
		return result, err
	case <-w.conn.ended:
		return result, ErrEnded
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}
