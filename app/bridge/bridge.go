// Package bridge carries MCP between a client's stdio and Deskhand's port.
// Each message is an HTTP request of its own, outside any MCP session, so a
// restart of Deskhand between two calls goes unseen. None is sent twice.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"deskhand/server/control"
)

// maxLine is the MCP port's own limit.
const maxLine = 32 << 20

// Bridge serves one client.
type Bridge struct {
	operator *control.Client
	client   string

	writing sync.Mutex
	out     io.Writer

	mu       sync.Mutex
	protocol string // as initialize agreed it
	inFlight map[string]context.CancelFunc
}

// New makes a bridge that calls as a client and writes its replies to out.
func New(operator *control.Client, client string, out io.Writer) *Bridge {
	return &Bridge{operator: operator, client: client, out: out, inFlight: map[string]context.CancelFunc{}}
}

// message is as much of a JSON-RPC message as routing needs.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name      string          `json:"name"`
		RequestID json.RawMessage `json:"requestId"`
		Meta      struct {
			Protocol string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
}

// Serve carries messages until in ends or ctx does.
func (b *Bridge) Serve(ctx context.Context, in io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var calls sync.WaitGroup
	ended := make(chan error, 1)
	go func() {
		err := b.read(ctx, bufio.NewReader(in), &calls)
		// Replies may still come for a moment, for a script that pipes requests in. Then the
		// calls are cancelled, so that none waits for an approval after its client has gone.
		defer time.AfterFunc(lingerAfterEOF, cancel).Stop()
		calls.Wait()
		ended <- err
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

const lingerAfterEOF = 2 * time.Second

func (b *Bridge) read(ctx context.Context, in *bufio.Reader, calls *sync.WaitGroup) error {
	for {
		line, tooLong, err := readLine(in)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		switch {
		case tooLong:
			b.fail(guessID(line), jsonrpc.CodeInvalidRequest, "the request is over the limit of 32 MiB")
		case len(line) > 0:
			b.dispatch(ctx, line, calls)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// readLine reads a line. Of one that is too long, it keeps the two ends.
func readLine(in *bufio.Reader) (line []byte, tooLong bool, err error) {
	const kept = 256
	for {
		var chunk []byte
		chunk, err = in.ReadSlice('\n')
		line = append(line, chunk...)
		if tooLong || len(line) > maxLine {
			line = append(line[:kept:kept], line[len(line)-kept:]...)
			tooLong = true
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, tooLong, err
		}
	}
}

var idAtAnEnd = regexp.MustCompile(`^\{[^{]*"id"\s*:\s*(\d+|"[\w-]*")|"id"\s*:\s*(\d+|"[\w-]*")[^}]*\}$`)

// guessID finds the id of a message that cannot be parsed, if it stands
// before or after the parameters.
func guessID(line []byte) json.RawMessage {
	if match := idAtAnEnd.FindSubmatch(line); match != nil {
		return slices.Concat(match[1], match[2])
	}
	return nil
}

func (b *Bridge) dispatch(ctx context.Context, line []byte, calls *sync.WaitGroup) {
	var request message
	err := json.Unmarshal(line, &request)
	// Parameters of the wrong type are the server's to explain.
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !wrongType {
		b.fail(nil, jsonrpc.CodeParseError, "the line is not JSON: "+err.Error())
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case line[0] != '{':
		b.fail(nil, jsonrpc.CodeInvalidRequest, "each line must be one JSON-RPC object")
	case request.Method == "notifications/cancelled":
		if cancel := b.inFlight[string(request.Params.RequestID)]; cancel != nil {
			cancel()
		}
	case request.Method == "" || request.ID == nil:
		// Without a session, Deskhand has no use for other notifications, and asks nothing.
	case request.Method == "ping":
		b.reply(response{ID: request.ID, Result: json.RawMessage("{}")})
	default:
		callCtx, cancel := context.WithCancel(ctx)
		b.inFlight[string(request.ID)] = cancel
		calls.Go(func() {
			defer cancel()
			b.forward(callCtx, request, line)
			b.mu.Lock()
			defer b.mu.Unlock()
			delete(b.inFlight, string(request.ID))
		})
	}
}

type response struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *jsonrpc.Error  `json:"error,omitempty"`
}

func (b *Bridge) fail(id json.RawMessage, code int64, text string) {
	b.reply(response{ID: id, Error: &jsonrpc.Error{Code: code, Message: text}})
}

func (b *Bridge) reply(r response) {
	r.Version = "2.0"
	line, _ := json.Marshal(r) //nolint:errchkjson // its raw members have been parsed
	b.write(line)
}

func (b *Bridge) write(line []byte) {
	b.writing.Lock()
	defer b.writing.Unlock()
	_, _ = b.out.Write(append(slices.Clip(line), '\n')) // if the client has gone, its stdin ends too
}
