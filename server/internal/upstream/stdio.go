package upstream

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"deskhand/server/internal/host/process/proc"
	"deskhand/server/worker"
)

// child is a connection to a process. Unlike the SDK's, it outlives a line
// that is no message: many servers print a banner.
type child struct {
	helper   *worker.Helper
	log      *serverLog
	stderr   *stderr
	lines    *bufio.Scanner
	throttle throttle
	// requestLimit bounds the requests and notifications, which the SDK would queue.
	requestLimit *rate.Limiter
	writing      sync.Mutex
}

func (s *server) overStdio(command proc.Command) dialer {
	return func(l *link) (mcp.Transport, error) {
		c := &child{
			log:          s.log,
			throttle:     newThrottle(),
			stderr:       &stderr{log: s.log, throttle: newThrottle()},
			requestLimit: rate.NewLimiter(100, 1000),
		}
		var err error
		if c.helper, err = worker.Tether(command, c.stderr); err != nil {
			return nil, err
		}
		c.lines = bufio.NewScanner(throttledReader{c.helper.Output, c.throttle})
		c.lines.Buffer(make([]byte, 16<<10), maxMessage)
		l.release = c.end
		return c, nil
	}
}

func (c *child) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *child) SessionID() string { return "" }

func (c *child) Read(context.Context) (jsonrpc.Message, error) {
	const messageCost = 8 << 10
	for c.lines.Scan() {
		line := c.lines.Bytes()
		if !bytes.Contains(line, []byte(`"jsonrpc"`)) {
			c.log.logOutput("stdout", line)
			continue
		}
		message := messageIn(line)
		if message == nil {
			c.log.logOutput("stdout", []byte("(a malformed message)"))
			continue
		}
		_, isAnswer := message.(*jsonrpc.Response)
		if isAnswer || c.requestLimit.Allow() {
			return message, nil
		}
		c.throttle.waitForBytes(messageCost)
	}
	if errors.Is(c.lines.Err(), bufio.ErrTooLong) {
		return nil, errTooLarge
	}
	return nil, c.exited()
}

// messageIn finds a line's message, behind what was printed without a line
// end. A malformed answer fails its call, which would else wait out its time.
func messageIn(line []byte) jsonrpc.Message {
	const tries = 8
	for range tries {
		start := bytes.IndexByte(line, '{')
		if start < 0 {
			break
		}
		line = line[start:]
		if json.Valid(line) {
			message, err := jsonrpc.DecodeMessage(line)
			if err != nil {
				return failedAnswer(line)
			}
			return message
		}
		line = line[1:]
	}
	return nil
}

func failedAnswer(line []byte) jsonrpc.Message {
	var head struct {
		Version string  `json:"jsonrpc"`
		ID      float64 `json:"id"`
		Method  string  `json:"method"`
	}
	err := json.Unmarshal(line, &head)
	if err != nil || head.Version == "" || head.ID == 0 || head.Method != "" {
		return nil
	}
	id, _ := jsonrpc.MakeID(head.ID) // any number is a valid id
	return &jsonrpc.Response{ID: id, Error: errMalformed}
}

func (c *child) exited() error {
	select {
	case <-c.helper.Gone: // all that it printed has been read
	case <-time.After(time.Second):
	}
	if last := c.stderr.lastLine(); last != "" {
		return fmt.Errorf("its process ended; its last words: %s", last)
	}
	return errors.New("its process ended")
}

func (c *child) Write(_ context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.helper.Input.Write(append(data, '\n')); err != nil {
		return c.exited()
	}
	return nil
}

// Close has the tether end the process and all that it started.
func (c *child) Close() error {
	_ = c.helper.Input.Close() // it may be closed already
	return nil
}

func (c *child) end() {
	_ = c.Close()
	select {
	case <-c.helper.Gone:
	case <-time.After(10 * time.Second):
		_ = c.helper.ID.Kill()
	}
	_ = c.helper.Output.Close()
}
